"""Which side of each limit a log puts each candidate on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shortlist.engine import method
from shortlist.engine.tally import ABOVE, BELOW, SURE
from shortlist.logs.analysis.pairs import Paired, Separate
from shortlist.question.problem import Problem


@dataclass(frozen=True)
class Standings:
    within: np.ndarray  # Proven within every limit.
    out: np.ndarray  # Proven over or near one.
    looks_within: np.ndarray
    rows: np.ndarray  # A FINDING for each candidate, on the limit that says most about it.


def limit_events(problem: Problem, tests: Sequence[Separate], tried: int) -> int:
    """Only one side of a limit can be false. A control that is not paired can mislead on both."""
    return sum(
        tried + (bool(rule.limit.control) and not isinstance(test, Paired))
        for rule, test in zip(problem.requirements, tests[1:], strict=False)
    )


def limit_evidence(problem: Problem, test: Separate, claim: int, needed: float) -> np.ndarray:
    """Each candidate's log evidence that it is within, over or near the limit in the test's column."""
    rule, single, column = problem.requirements[test.column - 1], test.single, test.column
    who, ratio = np.arange(len(problem.candidates)), rule.limit.control
    if rule.settled > 0:
        return np.full(len(who), np.inf if claim == method.IS_WITHIN else 0.0)
    side = ABOVE if claim == method.IS_WITHIN else BELOW
    if rule.region:
        return single.region_evidence(column, side)
    # On a quantile, a strict sign is about each value, and not about their share.
    is_strict = (rule.limit.strict and rule.limit.percentile is None) == (claim == method.IS_WITHIN)
    level = rule.level + (rule.margin if claim == method.IS_NEAR else 0.0)
    moved = level + side * is_strict * single.clearance(column)
    if not ratio:
        return single.evidence(who, column, side, moved)
    found, control = test.evidence(who, side, moved, problem.control, ratio, needed), who[[problem.control]]
    if ratio == 1:  # The control differs from itself by exactly 0.
        found[control] = np.inf if side * level < 0 or (level == 0 and not is_strict) else 0.0
    else:
        found[control] = single.evidence(control, column, side if ratio < 1 else -side, moved / (1 - ratio))
    return found


def standings(problem: Problem, tests: Sequence[Separate], needed: float) -> Standings:
    count = len(problem.candidates)
    within, looks_within = np.ones(count, bool), np.ones(count, bool)
    rows, best_rank = np.zeros(count, method.FINDING), np.full(count, -1)
    for limit, (rule, test) in enumerate(zip(problem.requirements, tests[1:], strict=False)):
        means = test.single.tally.moments["mean"][:, SURE, test.column]
        room = means - rule.limit.control * means[problem.control] - rule.level
        kept, over = (limit_evidence(problem, test, claim, needed) for claim in (method.IS_WITHIN, method.IS_OVER))
        if rule.region:
            room = np.where(kept >= over, 1.0, -1.0)
        near = limit_evidence(problem, test, method.IS_NEAR, needed) if rule.margin else over
        # From the finding that says least to the one that says most: surely kept, looks kept, looks broken, near, over.
        rank = np.select([kept >= needed, over >= needed, near >= needed, room >= rule.margin / 2], [0, 4, 3, 1], 2)
        is_near = (rank == 3) | ((rank == 2) & (rule.margin > 0))
        found = np.select([rank <= 1, is_near], [kept, near], over)
        sharper = np.where(rank <= 1, found < rows["evidence"], found > rows["evidence"])
        decides = (rank > best_rank) | ((rank == best_rank) & sharper)
        claims = np.select([rank <= 1, is_near], [method.IS_WITHIN, method.IS_NEAR], method.IS_OVER)
        rows["claim"][decides] = claims[decides]
        rows["subject"][decides], rows["evidence"][decides], rows["needed"][decides] = limit, found[decides], needed
        best_rank = np.maximum(best_rank, rank)
        within &= rank == 0
        looks_within &= rank <= 1
    rows["verdict"] = np.select([best_rank == 4, best_rank == 3], [method.OVER_LIMIT, method.NEAR_LIMIT])
    return Standings(within, best_rank >= 3, looks_within, rows)
