"""Evaluates the candidate that might become a hit for the fewest evaluations, or else opens a new one."""

import math

from shortlist.engine.attempts import is_lone_ticket
from shortlist.engine.claims import has_items_left
from shortlist.engine.jit import inner
from shortlist.engine.method import DONE, WAIT, choose, notice
from shortlist.engine.methods.above.certificate import admit_hits, hit_needed, revise_need, try_ruling_out
from shortlist.engine.methods.above.state import HIT, UNSETTLED, AboveState, hit_claim, is_at_stake, is_done
from shortlist.engine.methods.many.costs import claim_cost
from shortlist.engine.methods.many.estimates import (
    is_blocked,
    learn_norms,
)
from shortlist.engine.methods.many.pool import (
    can_open,
    count_ticket,
    depth,
    is_behind,
    newcomer,
    parked_key,
    patrolled,
    take_refresh,
)
from shortlist.engine.ranking import leader, leading_key, set_key
from shortlist.engine.tally import FOLDED, ISSUED, REVISED, SEEN, STARTED, SURE

# The standard errors of optimism, at the start.
_HOPE = 0.75
# How strongly estimates are drawn to the pool. It is weak, because hits are unlike the rest.
_PULL = 0.1
# Puts a candidate behind all others that may become hits, and ahead of the parked.
_SETBACK = 1e100


@inner
def _key(state: AboveState, candidate: int) -> float:
    tally = state.tally
    if state.rows[state.pool.places[candidate]]["fate"] != UNSETTLED or is_blocked(tally, candidate, len(state.norms)):
        return -math.inf
    if not has_items_left(tally, candidate):
        return -math.inf
    if state.pool.head[0]["even"]:
        return parked_key(tally, candidate)
    needed, cost = hit_needed(state, candidate, state.head[0]["hits"] + 1), 0.0
    for column in range(len(state.norms)):
        if is_at_stake(state, column):
            claim = hit_claim(state, candidate, column)
            cost = max(cost, claim_cost(tally, state.norms, claim, needed, state.head[0]["hope"]))
    sure = tally.moments[candidate, SURE, 0]
    if cost == 0 and tally.issued[candidate] > sure["n"] + sure["lost"]:
        return -math.inf  # Its open tickets should be enough.
    seen = tally.moments[candidate, SEEN, 0]
    if tally.issued[candidate] > 2 * (seen["n"] + seen["lost"]):
        cost *= _SETBACK  # A round should at most double what rests on a candidate's results so far.
    return max(-cost, parked_key(tally, candidate))


@inner
def _rank(state: AboveState, candidate: int) -> None:
    set_key(state.queue, state.pool.places[candidate], _key(state, candidate))


@inner
def _refresh(state: AboveState) -> None:
    pool, tally = state.pool, state.tally
    state.head[0]["hope"] = _HOPE * math.sqrt(depth(pool, tally))
    learn_norms(state.norms, tally, pool, _PULL)
    for place in range(pool.head[0]["reach"]):
        if tally.issued[pool.order[place]]:
            _rank(state, pool.order[place])


@notice.register(AboveState)
def _notice(state: AboveState, events: int, candidate: int, position: int) -> None:
    if events == STARTED:
        return
    row = state.rows[state.pool.places[candidate]]
    if events & ISSUED:
        count_ticket(state.pool, state.tally, candidate)
        if is_lone_ticket(state.tally, candidate):
            return
    if events == REVISED and row["fate"] != HIT:
        revise_need(state, candidate)  # No hit may rest on evidence from before the batch.
    if events & FOLDED and row["fate"] != HIT:
        admit_hits(state, candidate)
        if row["fate"] == UNSETTLED:
            try_ruling_out(state, candidate)
    if take_refresh(state.pool, state.tally):
        _refresh(state)
    else:
        _rank(state, candidate)


@choose.register(AboveState)
def _choose(state: AboveState) -> int:
    if is_done(state):
        return DONE
    pool, tally, cost = state.pool, state.tally, -leading_key(state.queue)
    # A candidate is worth going on with only if it may cost under half of what hits have cost so far.
    price = (tally.head[0]["issued"] + 1) / (state.head[0]["hits"] + 1) / 2
    if can_open(pool) and (cost > price or is_behind(pool, tally)):
        return newcomer(pool)
    if cost == math.inf:
        return WAIT
    # With no new candidate to open, the hits still to be found are more often among the unlucky.
    patrol = patrolled(pool, tally, state.queue, 32 if can_open(pool) else 8)
    return pool.order[patrol if patrol >= 0 else leader(state.queue)]
