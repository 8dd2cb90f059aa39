"""Reads the paper's partition (O, S, I) off the state as verdicts."""

import numpy as np

from shortlist.engine import method
from shortlist.engine.claims import NOBODY
from shortlist.engine.jit import kernel
from shortlist.engine.limits import NEAR, OPEN, OVER, WITHIN, Limits, looks_within, new_limits
from shortlist.engine.method import FINDING, Findings
from shortlist.engine.methods.papers.top_feasible.state import FeasibleState
from shortlist.engine.tally import OBJECTIVE, SEEN, Tally
from shortlist.question.problem import Problem


def findings(problem: Problem, state: FeasibleState) -> Findings:
    arms, proven = state.arms, bool(state.head["done"][0])
    standing, inside = arms["standing"], _looks_within(problem, state)
    picks = _top(state) if proven else _by_lower_bound(state, np.flatnonzero(inside))[: len(state.top)]

    rows = np.zeros(len(arms), FINDING)
    rows["evidence"] = rows["needed"] = np.nan
    if problem.requirements:
        rows["claim"] = np.where(inside | (standing == WITHIN), method.IS_WITHIN, method.IS_OVER)
        rows["subject"] = arms["limit"]
    if len(picks) == len(state.top):
        rivals = np.isin(standing, (OPEN, WITHIN))
        rivals[picks] = False
        beaten = rivals & proven
        if (standing[picks] == WITHIN).all():
            beaten |= rivals & (arms["upper"] <= arms["lower"][picks[-1]] + state.head["tolerance"][0])
        contested = beaten | (rivals & inside)
        rows["claim"][contested], rows["subject"][contested] = method.OUTSCORED_BY, picks[-1]
        rows["verdict"][beaten] = method.OUTSCORED
        if rivals.any():
            closest = np.flatnonzero(rivals)[arms["upper"][rivals].argmax()]
            within = picks[standing[picks] == WITHIN]
            rows["claim"][within], rows["subject"][within] = method.OUTSCORES, closest
    rows["verdict"][standing == OVER] = method.OVER_LIMIT
    rows["verdict"][standing == NEAR], rows["claim"][standing == NEAR] = method.NEAR_LIMIT, method.IS_NEAR
    if proven:
        rows["verdict"][picks] = method.PICKED
        return Findings(True, picks.tolist(), rows)
    tolerance = progress(problem, state)
    return Findings(False, picks.tolist(), rows, tolerance, None if tolerance is None else _top(state).tolist())


def progress(problem: Problem, state: FeasibleState) -> float | None:
    """The least tolerance with which line 9 would stop now."""
    arms, top, asked = state.arms, _top(state), float(state.head["tolerance"][0])
    if state.head["done"][0]:
        return asked
    if len(top) < len(state.top) or (arms["standing"][top] != WITHIN).any():
        return None
    rivals = (arms["seat"] < 0) & np.isin(arms["standing"], (OPEN, WITHIN)) & ~arms["eliminated"]
    gap = float(arms["upper"][rivals].max(initial=-np.inf)) - float(arms["lower"][top].min())
    return max(gap, asked) if gap < problem.objective.high - problem.objective.low else None


def _top(state: FeasibleState) -> np.ndarray:
    return _by_lower_bound(state, state.top[state.top != NOBODY])


def _by_lower_bound(state: FeasibleState, arms: np.ndarray) -> np.ndarray:
    return arms[np.argsort(-state.arms["lower"][arms], kind="stable")]


def _looks_within(problem: Problem, state: FeasibleState) -> np.ndarray:
    cells, standing = state.tally.moments[:, SEEN], state.arms["standing"]
    inside = np.empty(len(standing), bool)
    _keep_limits(state.tally, new_limits(problem), inside)
    return (cells["n"][:, OBJECTIVE] > 0) & ((standing == WITHIN) | ((standing == OPEN) & inside))


@kernel
def _keep_limits(tally: Tally, limits: Limits, inside: np.ndarray) -> None:
    for arm in range(len(inside)):
        inside[arm] = looks_within(tally, limits, arm)
