"""What an answer is made from: evidence that no longer changes."""

from dataclasses import dataclass, field
from typing import Protocol

from shortlist.engine.method import Findings
from shortlist.engine.tally import Tally
from shortlist.question.problem import Problem


class Source(Protocol):
    """A frozen engine is one."""

    problem: Problem
    history: list[tuple[int, float]]

    @property
    def tally(self) -> Tally: ...

    @property
    def done(self) -> bool: ...

    def findings(self) -> Findings: ...


@dataclass
class Judged:
    """Totals with verdicts from elsewhere: the analysis of a log, or the record of how a stored study ended."""

    problem: Problem
    tally: Tally
    verdicts: Findings
    done: bool
    history: list[tuple[int, float]] = field(default_factory=list)

    def findings(self) -> Findings:
        return self.verdicts
