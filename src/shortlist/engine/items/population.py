"""What a study on a fixed list of items also proves of the population that the list was drawn from.

Nothing carries over from the list: each claim is tested again, with an error rate of its own.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.engine.attempts import least_level
from shortlist.engine.claims import Claim, bound
from shortlist.engine.jit import kernel
from shortlist.engine.limits import OPEN, WITHIN, Limits, new_limits, review_limits
from shortlist.engine.method import NEAR_LIMIT, OVER_LIMIT, Findings
from shortlist.engine.tally import ABOVE, BELOW, OBJECTIVE
from shortlist.question.problem import Problem
from shortlist.question.questions import Above, Good


@dataclass(frozen=True)
class Population:
    within: list[int]  # The picks that are proven within the limits.
    tolerance: float | None = None  # For `Best`, and `Good` with a tolerance.
    order_tolerance: float | None = None  # The same, against only the rivals that no limit dropped on the list.
    bound: float | None = None  # For `Good` without one, as a score.
    hits: list[int] | None = None  # For `Above`.


def population(problem: Problem, tally: Any, findings: Findings) -> Population:
    picks = findings.picks
    question, count, limits = problem.question, len(problem.candidates), len(problem.requirements)
    share = problem.delta / 2 if limits else problem.delta
    view, standings = _as_population(tally), np.empty(count, np.int64)
    _judge_limits(view, new_limits(problem), math.log(max(count * limits, 1) / share), standings)
    within = [pick for pick in picks if standings[pick] == WITHIN]
    if isinstance(question, Above):
        level, needed = problem.to_score(question.threshold), math.log(count / share)
        return Population(within, hits=[hit for hit in within if _floor(view, hit, needed) > level])
    if isinstance(question, Good) and question.tolerance is None:
        return Population(within, bound=_floor(view, within[0], math.log(count / share)) if within else None)

    top = getattr(question, "top", 1)
    needed = math.log(max(count * (count - 1) / 2 if limits else top * (count - top), 1) / share)

    def tolerance(is_rival: np.ndarray) -> float | None:
        is_rival[picks] = False
        if len(picks) < top and is_rival.any():
            return None
        least = _tolerance(view, np.array(picks, np.int64), np.flatnonzero(is_rival), needed)
        # A tolerance as wide as the range says nothing.
        return least if least < problem.objective.high - problem.objective.low else None

    whole = tolerance(np.isin(standings, (OPEN, WITHIN))) if within == picks else None
    order = tolerance(~np.isin(findings.rows["verdict"], (OVER_LIMIT, NEAR_LIMIT))) if limits else whole
    return Population(within, whole, order)


def _as_population(tally: Any) -> Any:
    """The same cells, without the accounts, whose bets were against the list's mean."""
    head, tracks = tally.cells.head.copy(), tally.cells.tracks.copy()
    head["finite"], tracks["book"] = False, -1
    return tally._replace(cells=tally.cells._replace(head=head, tracks=tracks))


@kernel
def _judge_limits(tally: Any, limits: Limits, needed: float, standings: np.ndarray) -> None:
    for candidate in range(len(standings)):
        standings[candidate] = review_limits(tally, limits, candidate, needed).standing


@kernel
def _floor(tally: Any, candidate: int, needed: float) -> float:
    return bound(tally, candidate, OBJECTIVE, ABOVE, needed)


@kernel
def _tolerance(tally: Any, picks: np.ndarray, rivals: np.ndarray, needed: float) -> float:
    least = 0.0
    for rival in rivals:
        for pick in picks[::-1]:
            least = least_level(tally, Claim(rival, OBJECTIVE, BELOW, least, pick, 1.0), needed)
    return least
