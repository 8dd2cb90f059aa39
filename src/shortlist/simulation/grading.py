"""Whether a simulated answer is right, which its world knows."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from shortlist.engine.method import PICKED, UNDECIDED, Findings
from shortlist.engine.world import World
from shortlist.phrases import counted, listed, short
from shortlist.question.problem import Problem
from shortlist.question.questions import Above
from shortlist.worlds.truth import false_claims, true_keeping, true_scores, true_slack


class Grade(NamedTuple):
    false_claims: int
    shortfall: float | None  # How far the best candidate that was passed over, within the limits, leads the last pick.
    true_picks: list[str] | None  # The best within the limits. None for hits, of which there may be thousands.


class Truth:
    def __init__(self, problem: Problem, world: World) -> None:
        self.problem, self.world = problem, world
        self.scores, self.slack = true_scores(problem.objective, world), true_slack(problem, world)

    @cached_property
    def ranked(self) -> np.ndarray:
        """The candidates within the limits, best first."""
        order = np.argsort(-self.scores, kind="stable")
        return order[true_keeping(self.problem, self.slack[order]).all(axis=1)]

    def grade(self, findings: Findings) -> Grade:
        problem, wrong = self.problem, false_claims(self.problem, self.world, findings)
        if isinstance(problem.question, Above):
            return Grade(wrong, None, None)
        shortfall = None
        if findings.picks:
            passed_over = self.scores[self.ranked[~np.isin(self.ranked, findings.picks)]]
            shortfall = float((passed_over - self.scores[findings.picks].min()).max(initial=0))
        best = self.ranked[: getattr(problem.question, "top", 1)]
        return Grade(wrong, shortfall, [problem.candidates[index] for index in best])

    def false_hits(self, findings: Findings) -> int:
        """Unlike `false_claims`, it leaves out candidates that were wrongly ruled out."""
        return (
            int(np.count_nonzero(~np.isin(findings.picks, self._hits))) if self.problem.question.kind == "above" else 0
        )

    @cached_property
    def _hits(self) -> np.ndarray:
        assert isinstance(self.problem.question, Above)
        return self.ranked[self.scores[self.ranked] > self.problem.to_score(self.problem.question.threshold)]

    def sentence(self, findings: Findings) -> str:
        problem, grade = self.problem, self.grade(findings)
        if isinstance(problem.question, Above):
            hits, wrong = len(findings.picks), self.false_hits(findings)
            found = f"{hits - wrong:,} of the {counted(hits, 'hit')} {'is' if hits - wrong == 1 else 'are'} true"
            missed = f" Wrongly ruled out: {grade.false_claims - wrong:,}." * (grade.false_claims > wrong)
            return (
                f"In that world {found if hits else 'no hit was found'}, out of {len(self._hits):,} that exist.{missed}"
            )
        if grade.false_claims:
            verdict = f"the answer is WRONG: {counted(grade.false_claims, 'claim')} given as proven failed"
        elif findings.proven:
            verdict = "the answer is right"
        else:
            verdict = "every proven claim is right"
        if not grade.true_picks:
            return f"In that world {verdict}: no candidate is within the limits."
        best = [f"{short(problem.candidates[index])} ({self._value(index)})" for index in self.ranked[:5]]
        best = [*best, *grade.true_picks[5:]][: len(grade.true_picks)]
        text = f"In that world {verdict}. The true best: {listed(best)}."
        if len(findings.picks) == 1 and grade.shortfall:
            role = "pick" if findings.rows["verdict"][findings.picks[0]] == PICKED else "guess"
            text += f" The {role} has {self._value(findings.picks[0])}."
        return text

    def stalemates(self, findings: Findings) -> list[str]:
        """Why no budget would do, where an undecided candidate's mean is exactly on a limit."""
        is_open = findings.rows["verdict"] == UNDECIDED
        return [
            f"{listed([self.problem.candidates[index] for index in stuck])}: exactly on the limit {rule.limit}, "
            "so no number of evaluations proves either side. Move the limit, or give it a margin."
            for rule, slack in zip(self.problem.requirements, self.slack.T, strict=True)
            if not (rule.settled or rule.margin or rule.limit.control)
            and len(stuck := np.flatnonzero(is_open & (slack == 0)))
        ]

    def _value(self, candidate: int) -> str:
        spread = float(np.ptp(self.scores)) or 1.0
        return f"{self.problem.from_score(self.scores[candidate]):z.{max(0, 2 - int(np.floor(np.log10(spread))))}f}"
