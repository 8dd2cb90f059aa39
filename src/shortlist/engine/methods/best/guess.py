"""Guesses the picks from the means so far. Any guess is safe, because only the certificate makes claims."""

import math

from shortlist.engine.claims import NOBODY, comparable_mean
from shortlist.engine.jit import inner
from shortlist.engine.limits import looks_within
from shortlist.engine.methods.best.state import BestState
from shortlist.engine.tally import OBJECTIVE, SEEN


@inner
def _merit(state: BestState, candidate: int) -> float:
    if candidate == NOBODY:
        return -math.inf
    has_results = state.tally.moments[candidate, SEEN, OBJECTIVE]["n"] > 0
    return comparable_mean(state.tally, candidate, OBJECTIVE) if has_results else -1e300


@inner
def _weakest_seat(state: BestState) -> int:
    weakest = 0
    for seat in range(1, len(state.picks)):
        if _merit(state, state.picks[seat]) < _merit(state, state.picks[weakest]):
            weakest = seat
    return weakest


@inner
def _seat(state: BestState, seat: int, candidate: int) -> None:
    if state.picks[seat] != NOBODY:
        state.rows[state.picks[seat]]["seat"] = -1
    state.picks[seat] = candidate
    if candidate != NOBODY:
        state.rows[candidate]["seat"] = seat
        state.rows[candidate]["beaten"] = False


@inner
def guess_picks(state: BestState) -> None:
    """Seats the best of those that look within the limits. A pick keeps its seat, and with it its proofs."""
    for seat in range(len(state.picks)):
        pick = state.picks[seat]
        if pick != NOBODY and not looks_within(state.tally, state.limits, pick):
            _seat(state, seat, NOBODY)
    weakest = _weakest_seat(state)
    for candidate in range(len(state.rows)):
        row, holder = state.rows[candidate], state.picks[weakest]
        if row["seat"] >= 0 or _merit(state, candidate) <= _merit(state, holder):
            continue
        if (holder == NOBODY or not row["beaten"]) and looks_within(state.tally, state.limits, candidate):
            _seat(state, weakest, candidate)
            weakest = _weakest_seat(state)
