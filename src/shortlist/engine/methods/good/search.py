"""Looks for a good candidate in a growing pool: evaluates the most hopeful, or the leader's best rival."""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.attempts import is_lone_ticket
from shortlist.engine.claims import has_items_left, unknown_share
from shortlist.engine.items import tally_for
from shortlist.engine.jit import inner, record_type
from shortlist.engine.limits import (
    OPEN,
    OVER,
    WITHIN,
    Limits,
    limit_claim,
    looks_within,
    new_limits,
    proven_standing,
    review_limits,
)
from shortlist.engine.method import DONE, WAIT, choose, notice
from shortlist.engine.methods.good.prospects import prospect
from shortlist.engine.methods.many.estimates import (
    Estimate,
    estimate,
    in_units,
    is_blocked,
    lean,
    learn_norms,
    new_norms,
    planned,
    reach,
    shrunk,
)
from shortlist.engine.methods.many.pool import (
    PARKED,
    Pool,
    can_open,
    count_ticket,
    depth,
    is_behind,
    new_pool,
    newcomer,
    parked_key,
    patrolled,
    take_refresh,
    weight,
)
from shortlist.engine.ranking import leader, leader_without, leading_key, new_ranking, set_key
from shortlist.engine.regions.evidence import is_region
from shortlist.engine.tally import FOLDED, ISSUED, OBJECTIVE, STARTED, Tally
from shortlist.question.problem import Problem

# The standard errors of optimism at the start, and of caution in ranking the leaders.
_HOPE, _CAUTION = 0.7, 2.0
# How strongly estimates are drawn to the pool.
_PULL = 0.25
# One turn in this many is the leader's, which raises its floor.
_LEADER_TURN = 16
_PATROL_TURN = 32
# One turn in this many goes to proving a better candidate within the limits.
_PROSPECT_TURN = 3
# A candidate that has used up its patience must look this many standard errors inside each open limit.
_CLEARLY_WITHIN = 1.5

HEAD = record_type(
    share="f8",  # Of the error rate: for the bound, and as much again for any limits.
    hope="f8",  # The standard errors of optimism.
    patience="f8",  # The tickets after which a doubtful limit no longer gets the benefit of the doubt.
    bar="f8",  # The most merit of any that is proven within the limits.
    over="i8",  # The number of candidates proven over a limit.
)


class SearchState(NamedTuple):
    tally: Tally
    limits: Limits
    pool: Pool
    norms: np.ndarray
    head: np.ndarray
    hopes: np.ndarray  # The places, ranked by a hopeful guess at the objective,
    merits: np.ndarray  # by a cautious one,
    prospects: np.ndarray  # and by what proving their limits would gain.


def start(problem: Problem, delta: float, tally: Tally | None = None) -> SearchState:
    head = np.zeros(1, HEAD)
    head["share"] = delta / 2 if problem.requirements else delta
    count = len(problem.candidates)
    return SearchState(
        tally or tally_for(problem),
        new_limits(problem),
        new_pool(problem),
        new_norms(problem),
        head,
        new_ranking(count),
        new_ranking(count),
        new_ranking(count if problem.requirements else 1),
    )


@inner
def limit_needed(state: SearchState, candidate: int) -> float:
    return math.log(max(len(state.limits.rules), 1) / (state.head[0]["share"] * weight(state.pool, candidate)))


@inner
def merit(state: SearchState, candidate: int, told: Estimate) -> float:
    return reach(shrunk(told, state.norms[OBJECTIVE]), -_CAUTION * math.sqrt(unknown_share(state.tally, candidate)))


@inner
def _may_keep_limits(state: SearchState, candidate: int) -> bool:
    """Hopeful at first and then stricter, or a candidate that sits on a limit would take every evaluation."""
    head, tally, issued = state.head[0], state.tally, state.tally.issued[candidate]
    z = head["hope"] - (head["hope"] + _CLEARLY_WITHIN) * min(issued / head["patience"], 1.0)
    for limit in range(len(state.limits.rules)):
        if state.limits.sides[candidate, limit]["standing"] != OPEN:
            continue
        if is_region(tally.shapes, 1 + limit):
            if lean(tally, limit_claim(state.limits, candidate, limit, WITHIN)) + z < 0:
                return False
        else:
            guess = planned(estimate(tally, state.norms, candidate, 1 + limit), state.norms[1 + limit], issued)
            if reach(guess, z) < in_units(tally, 1 + limit, state.limits.rules[limit]["level"]):
                return False
    return True


@inner
def _rank(state: SearchState, candidate: int) -> None:
    tally, hope, standing = state.tally, -math.inf, -math.inf
    can_go_on = has_items_left(tally, candidate) and not is_blocked(tally, candidate, len(state.norms))
    if can_go_on and proven_standing(state.limits, candidate) != OVER:
        if state.pool.head[0]["even"] or not _may_keep_limits(state, candidate):
            hope = parked_key(tally, candidate)
        else:
            told = estimate(tally, state.norms, candidate, OBJECTIVE)
            hope = reach(planned(told, state.norms[OBJECTIVE], tally.issued[candidate]), state.head[0]["hope"])
            if told.n and looks_within(tally, state.limits, candidate):
                standing = merit(state, candidate, told)
    set_key(state.hopes, state.pool.places[candidate], hope)
    set_key(state.merits, state.pool.places[candidate], standing)
    if len(state.limits.rules):
        needed, bar = limit_needed(state, candidate), state.head[0]["bar"]
        worth = prospect(tally, state.limits, state.norms, candidate, needed, bar) if hope > -math.inf else hope
        set_key(state.prospects, state.pool.places[candidate], worth)


@inner
def _proven_merit(state: SearchState, candidate: int) -> float:
    if proven_standing(state.limits, candidate) != WITHIN:
        return -math.inf
    return merit(state, candidate, estimate(state.tally, state.norms, candidate, OBJECTIVE))


@inner
def _refresh(state: SearchState) -> None:
    head, pool, tally = state.head[0], state.pool, state.tally
    head["hope"] = _HOPE * depth(pool, tally) ** 0.75
    head["patience"] = 8 + tally.head[0]["issued"] ** 0.75
    learn_norms(state.norms, tally, pool, _PULL)
    head["bar"] = -math.inf
    for place in range(pool.head[0]["reach"] if len(state.limits.rules) else 0):
        head["bar"] = max(head["bar"], _proven_merit(state, pool.order[place]))
    for place in range(pool.head[0]["reach"]):
        if tally.issued[pool.order[place]]:
            _rank(state, pool.order[place])


@notice.register(SearchState)
def _notice(state: SearchState, events: int, candidate: int, position: int) -> None:
    if events == STARTED:
        return
    if events & ISSUED:
        count_ticket(state.pool, state.tally, candidate)
        if is_lone_ticket(state.tally, candidate):
            return
    is_new_pick = False
    if events & FOLDED and proven_standing(state.limits, candidate) == OPEN:
        review = review_limits(state.tally, state.limits, candidate, limit_needed(state, candidate))
        state.head[0]["over"] += review.standing == OVER
        is_new_pick = _proven_merit(state, candidate) > state.head[0]["bar"]
    if take_refresh(state.pool, state.tally) or is_new_pick:
        _refresh(state)
    else:
        _rank(state, candidate)


@inner
def _next_place(state: SearchState) -> int:
    tally, pool = state.tally, state.pool
    top, turn = leader(state.hopes), tally.head[0]["issued"]
    if pool.head[0]["even"]:
        return top
    patrol = patrolled(pool, tally, state.hopes, _PATROL_TURN)
    if patrol >= 0:
        return patrol
    if turn % _PROSPECT_TURN == 1 and leading_key(state.prospects) > -math.inf:
        return leader(state.prospects)
    if leading_key(state.merits) == -math.inf:
        return top
    ahead = leader(state.merits)
    if turn % _LEADER_TURN == 0:
        return ahead
    if top == ahead:
        rival = leader_without(state.hopes, top)
        if rival >= 0 and tally.issued[pool.order[rival]] < tally.issued[pool.order[top]]:
            return rival
    return top


@choose.register(SearchState)
def _choose(state: SearchState) -> int:
    pool, best_hope = state.pool, leading_key(state.hopes)
    if can_open(pool) and (best_hope < PARKED or is_behind(pool, state.tally)):
        return newcomer(pool)
    if best_hope == -math.inf:
        return DONE if state.head[0]["over"] == len(pool.order) else WAIT
    return pool.order[_next_place(state)]
