"""Admits hits by weighted e-BH, and rules out candidates that are proven not to be hits.

Admission runs after each ticket in the order asked and reads only the tickets up to it, never a later result
or a proof that has stuck. The proof of the false discovery rate needs exactly that.
"""

import math

from shortlist.engine.attempts import attempt
from shortlist.engine.claims import about_one, evidence, outlook
from shortlist.engine.jit import inner
from shortlist.engine.limits import OVER, review_limits
from shortlist.engine.methods.above.state import HIT, RULED_OUT, UNSETTLED, AboveState, hit_claim, is_at_stake
from shortlist.engine.methods.many.pool import weight
from shortlist.engine.methods.many.step_up import NEVER, admit_next, can_admit, largest_size, set_need
from shortlist.engine.ranking import set_key
from shortlist.engine.tally import BELOW, OBJECTIVE, SURE


@inner
def hit_needed(state: AboveState, candidate: int, hits: int) -> float:
    """The log evidence for being one of this many hits. It is never less than one test on its own needs."""
    head = state.head[0]
    share = weight(state.pool, candidate) * (hits if head["steps_up"] else 1)
    return -math.log(head["delta"] * min(share, 1.0))


@inner
def out_needed(state: AboveState, candidate: int) -> float:
    return math.log(len(state.norms) / (state.head[0]["delta"] * weight(state.pool, candidate)))


@inner
def weakest_claim(state: AboveState, candidate: int) -> tuple[int, float]:
    """The column of the claim with the least evidence, and that evidence: the log of the candidate's e-value."""
    weakest, least = OBJECTIVE, math.inf
    for column in range(len(state.norms)):
        if is_at_stake(state, column):
            found = evidence(state.tally, hit_claim(state, candidate, column), math.inf)
            if found < least:
                weakest, least = column, found
    return weakest, least


@inner
def _need(state: AboveState, candidate: int) -> int:
    """The least number of hits among which the candidate's evidence is enough."""
    least_needed = hit_needed(state, candidate, len(state.rows))
    for column in range(len(state.norms)):
        if (
            is_at_stake(state, column)
            and outlook(state.tally, SURE, hit_claim(state, candidate, column))[0] < least_needed
        ):
            return NEVER
    found = weakest_claim(state, candidate)[1]
    if not found >= least_needed:
        return NEVER
    need = max(math.ceil(math.exp(hit_needed(state, candidate, 1) - found)), 1)
    return need if need <= len(state.rows) else NEVER


@inner
def revise_need(state: AboveState, candidate: int) -> int:
    need = _need(state, candidate)
    set_need(state.rule, state.pool.places[candidate], need)
    return need


@inner
def admit_hits(state: AboveState, candidate: int) -> None:
    """Runs the step-up rule, now that the evidence for a candidate that is no hit has changed."""
    if revise_need(state, candidate) == NEVER:
        return
    head, size = state.head[0], largest_size(state.rule)
    while can_admit(state.rule, size):
        place = admit_next(state.rule)
        row, hit = state.rows[place], state.pool.order[place]
        head["hits"] += 1
        head["settled"] += row["fate"] == UNSETTLED
        row["column"], row["evidence"] = weakest_claim(state, hit)
        row["fate"], row["needed"] = HIT, hit_needed(state, hit, size)
        set_key(state.queue, place, -math.inf)


@inner
def try_ruling_out(state: AboveState, candidate: int) -> None:
    row, needed = state.rows[state.pool.places[candidate]], out_needed(state, candidate)
    falls_short = about_one(candidate, OBJECTIVE, BELOW, state.head[0]["threshold"])
    if (
        review_limits(state.tally, state.limits, candidate, needed).standing == OVER
        or attempt(state.tally, falls_short, needed, row) == math.inf
    ):
        row["fate"] = RULED_OUT
        state.head[0]["settled"] += 1
