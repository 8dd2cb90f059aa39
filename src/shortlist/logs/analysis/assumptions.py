"""What an analysis takes on trust. Nobody saw the log being made, so the answer says all of it."""

from dataclasses import dataclass

from shortlist.answer.caveats import metric_assumptions
from shortlist.question.problem import Problem


@dataclass(frozen=True)
class Design:
    """How the log came about, as far as the user has said."""

    tried: int
    fixed_size: bool
    scope: str
    items: int  # 0 where rows are not joined by item.
    controls_share: bool = False  # Of false hits, rather than the chance of any.

    @property
    def notes(self) -> list[str]:
        if self.scope == "items":
            return [f"This speaks of exactly these {self.items:,} items, as scored in this one run, and of no others."]
        return [f"This speaks of items like these {self.items:,}."] if self.items else []


def assumptions(problem: Problem, design: Design) -> list[str]:
    if design.scope == "items":
        return metric_assumptions(problem)
    unit = "items" if design.items else "rows"
    lines = [
        f"Each candidate's {unit} are independent draws from one distribution, with no drift over time.",
        f"No row was removed for its result, and {design.tried:,} candidates were tried in all.",
    ]
    if design.fixed_size:
        lines.append(f"No result had a say in the number of {unit}: nobody looked and then stopped.")
    elif design.controls_share:
        lines.append("If results had a say in the number of rows, the candidates did not share items.")
    return [*lines, *metric_assumptions(problem)]
