"""Serves the claim that most needs an evaluation.

A step reviews only the candidates that it touches. All are reviewed once in about half as many steps as there
are candidates, so the cost of a step does not grow with their number.
"""

import math

from shortlist.engine.attempts import SPENT, is_lone_ticket
from shortlist.engine.chance import uniform
from shortlist.engine.claims import NOBODY, has_items_left, is_closed, is_spent, outlook
from shortlist.engine.jit import inner
from shortlist.engine.method import DONE, WAIT, choose, notice
from shortlist.engine.methods.best.certificate import NO_TASK, review, task_claim
from shortlist.engine.methods.best.favourites import count_later, outlook_ahead
from shortlist.engine.methods.best.guess import guess_picks
from shortlist.engine.methods.best.state import BestState
from shortlist.engine.ranking import leader, leading_key
from shortlist.engine.tally import ISSUED, PLANNED, SEEN, is_settled

_SIDE_STREAM = -1


@inner
def _only_order_is_missing(state: BestState, hope: float) -> bool:
    """Whether the results told would surely do, if an earlier ticket were not still open."""
    head = state.head[0]
    return hope > 2 * max(head["pair_needed"], head["limit_needed"]) + 8


@inner
def _must_look_again(state: BestState) -> bool:
    """Whether the next claim's items have run out. A study ends undecided only on a fresh review of everything."""
    if is_closed(state.tally):  # Any late result may be the last.
        return True
    candidate, key = leader(state.queue), leading_key(state.queue)
    if key == -math.inf or has_items_left(state.tally, candidate):
        return False
    return is_settled(state.tally) if key == SPENT else is_spent(state.tally, task_claim(state, candidate))


@choose.register(BestState)
def _choose(state: BestState) -> int:
    tally, counts = state.tally, state.tally.head[0]
    if state.head[0]["done"]:
        return DONE
    if state.head[0]["even"]:
        return counts["issued"] % len(state.rows)
    candidate = leader(state.queue)
    if state.rows[candidate]["task"] == NO_TASK:
        return candidate
    claim = task_claim(state, candidate)
    if counts["heard"] > counts["folded"] and _only_order_is_missing(state, outlook(tally, SEEN, claim)[0]):
        return WAIT
    if claim.other == NOBODY:
        return candidate
    seat = state.rows[candidate]["task"] - len(state.limits.rules)
    share = outlook_ahead(state.favourites, tally, PLANNED, claim, seat)[1]
    return candidate if uniform(counts["seed"], _SIDE_STREAM, counts["issued"]) < share else claim.other


@notice.register(BestState)
def _notice(state: BestState, events: int, candidate: int, position: int) -> None:
    head, heard = state.head[0], state.tally.head[0]["heard"]
    if head["done"]:
        return
    count_later(state.favourites, state.tally, events, candidate, position)
    if events == ISSUED and is_lone_ticket(state.tally, candidate):
        return
    swept = False
    if heard < head["next_guess"]:
        served = leader(state.queue)
        review(state, candidate, swept)
        if served != candidate:
            review(state, served, swept)
    while heard >= head["next_guess"] or (not swept and _must_look_again(state)):
        swept = True
        head["next_guess"] = heard + max(len(state.rows) // 2, heard // 128, 1)
        guess_picks(state)
        for each in range(len(state.rows)):
            review(state, each, swept)
    head["done"] = leading_key(state.queue) == -math.inf
