"""Proves the claims that the guessed picks need, and queues the ones still open.

The study ends when the queue is empty: each pick is proven within every limit, and each other candidate is
proven out of a limit, or outscored by every pick.
"""

import math

from shortlist.engine.attempts import SPENT, urgency
from shortlist.engine.claims import NOBODY, Claim
from shortlist.engine.jit import inner
from shortlist.engine.limits import OPEN, WITHIN, likely_standing, limit_claim, review_limits
from shortlist.engine.methods.best.favourites import attempt_either_way
from shortlist.engine.methods.best.state import BestState, outscored_claim
from shortlist.engine.ranking import set_key

# The task of a candidate that shows the guess to be wrong, and waits for the next one.
NO_TASK = -1
_STALE_URGENCY = 0.0


@inner
def task_claim(state: BestState, candidate: int) -> Claim:
    task, limits = state.rows[candidate]["task"], len(state.limits.rules)
    if task >= limits:
        return outscored_claim(candidate, state.picks[task - limits], state.head[0]["tolerance"])
    aim = likely_standing(state.tally, state.limits, candidate, task)
    return limit_claim(state.limits, candidate, task, aim)


@inner
def _review_pairs(state: BestState, rival: int, sweep: bool) -> tuple[int, float, float]:
    """The seat whose pick most needs evaluations against the rival, how much, and the least progress of any."""
    head = state.head[0]
    chosen, most, least = -1, -math.inf, math.inf
    for seat in range(len(state.picks)):
        pick, pair = state.picks[seat], state.pairs[rival, seat]
        if pick == NOBODY:
            return -1, _STALE_URGENCY, -1.0
        if pair["pick"] != pick:
            pair["pick"], pair["evidence"], pair["retry"] = pick, 0.0, 0.0
        if pair["evidence"] > 0:
            continue
        claim = outscored_claim(rival, pick, head["tolerance"])
        progress = attempt_either_way(state.favourites, state.tally, claim, seat, head["pair_needed"], pair, sweep)
        if progress < math.inf:
            need = urgency(state.tally, claim, progress)
            least = min(least, progress)
            if need > most:
                chosen, most = seat, need
    return chosen, most, least


@inner
def review(state: BestState, candidate: int, sweep: bool) -> None:
    head, row = state.head[0], state.rows[candidate]
    limits = review_limits(state.tally, state.limits, candidate, head["limit_needed"])
    task, need = NO_TASK, -math.inf
    if row["seat"] >= 0:
        if limits.standing == OPEN:
            task, need = limits.within, limits.within_urgency
        elif limits.standing != WITHIN:
            need = _STALE_URGENCY
    elif limits.standing in (OPEN, WITHIN):
        seat, need, progress = _review_pairs(state, candidate, sweep)
        row["beaten"] = progress == math.inf
        if seat >= 0:
            task = len(state.limits.rules) + seat
        # A rival needs only the easier of the two ways out, of those that have items left.
        easier = limits.out_progress > progress and (seat < 0 or limits.out_urgency > SPENT)
        if limits.out >= 0 and (easier or need == SPENT):
            task, need = limits.out, limits.out_urgency
    row["task"] = task
    if task == NO_TASK and need > -math.inf:
        head["next_guess"] = 0
    set_key(state.queue, candidate, need)
