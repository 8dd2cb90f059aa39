"""Reads the pick, the floor under it and the verdicts on limits off the search, without changing it."""

import math

import numpy as np

from shortlist.engine import method
from shortlist.engine.claims import NOBODY, bound
from shortlist.engine.jit import kernel
from shortlist.engine.limits import OVER, WITHIN, deciding_limit, looks_within, proven_standing
from shortlist.engine.method import FINDING, Findings
from shortlist.engine.methods.good.search import SearchState, limit_needed, merit
from shortlist.engine.methods.many.estimates import estimate
from shortlist.engine.methods.many.pool import weight
from shortlist.engine.tally import ABOVE, OBJECTIVE, SEEN


def findings(state: SearchState) -> Findings:
    pick, rows = current(state), np.zeros(len(state.pool.order), FINDING)
    _judge(state, pick, rows)
    all_over = bool(state.head["over"][0] == len(rows))
    return Findings(all_over, [] if pick == NOBODY else [pick], rows, bound=floor(state, pick))


def floor(state: SearchState, candidate: int) -> float | None:
    """The proven floor under a candidate's objective score, if there is one."""
    value = -math.inf if candidate == NOBODY else _floor(state, candidate)
    return value if math.isfinite(value) else None


@kernel
def current(state: SearchState) -> int:
    """The candidate of most merit that is proven within the limits or, if there is none, that looks it."""
    chosen, rank = NOBODY, (False, -math.inf)
    for place in range(state.pool.head[0]["reach"]):
        candidate = state.pool.order[place]
        if state.tally.moments[candidate, SEEN, OBJECTIVE]["n"] and looks_within(state.tally, state.limits, candidate):
            told = estimate(state.tally, state.norms, candidate, OBJECTIVE)
            key = (proven_standing(state.limits, candidate) == WITHIN, merit(state, candidate, told))
            if key > rank:
                chosen, rank = candidate, key
    return chosen


@kernel
def _floor(state: SearchState, candidate: int) -> float:
    needed = -math.log(state.head[0]["share"] * weight(state.pool, candidate))
    return bound(state.tally, candidate, OBJECTIVE, ABOVE, needed)


@kernel
def _judge(state: SearchState, pick: int, rows: np.ndarray) -> None:
    for place in range(state.pool.head[0]["reach"]):
        candidate = state.pool.order[place]
        row, standing = rows[candidate], proven_standing(state.limits, candidate)
        if standing == OVER:
            row["verdict"] = method.OVER_LIMIT
        elif standing == WITHIN and candidate == pick:
            row["verdict"] = method.PICKED
        if len(state.limits.rules) and (candidate == pick or not looks_within(state.tally, state.limits, candidate)):
            row["subject"], aim, row["evidence"] = deciding_limit(state.tally, state.limits, candidate)
            row["claim"] = method.IS_WITHIN if aim == WITHIN else method.IS_OVER
            row["needed"] = limit_needed(state, candidate)
