"""Guesses the picks from the means so far. Any guess is safe, because only the certificate makes claims."""

import math

from shortlist.engine.claims import NOBODY, comparable_mean, outlook
from shortlist.engine.jit import inner
from shortlist.engine.limits import OPEN, WITHIN, limit_claim, looks_within
from shortlist.engine.methods.best import favourites
from shortlist.engine.methods.best.state import BestState, outscored_claim
from shortlist.engine.tally import OBJECTIVE, SEEN


@inner
def _rate(state: BestState, candidate: int) -> float:
    """The mean, less up to the tolerance where a limit is hard to prove: a runner-up may be the cheaper answer."""
    tally, tolerance = state.tally, state.head[0]["tolerance"]
    cell = tally.moments[candidate, SEEN, OBJECTIVE]
    if cell["n"] == 0:
        return -1e300
    handicap = 0.0
    for limit in range(len(state.limits.rules) if tolerance > 0 else 0):
        if state.limits.sides[candidate, limit]["standing"] == OPEN:
            hope = outlook(tally, SEEN, limit_claim(state.limits, candidate, limit, WITHIN))[0]
            # The gap in the objective that is as hard to prove as the limit, at a hopeful reading.
            gap = 2 * (math.sqrt(2 * hope) + 1) * math.sqrt(cell["squares"] + tolerance**2) / cell["n"]
            handicap = max(handicap, tolerance - gap)
    return comparable_mean(tally, candidate, OBJECTIVE) - handicap


@inner
def _merit(state: BestState, candidate: int) -> float:
    return -math.inf if candidate == NOBODY else state.rows[candidate]["merit"]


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
def _earns_naming(state: BestState, pick: int) -> bool:
    """Whether a pick that is no favourite yet has a first lead over every rival."""
    if state.favourites.rows[pick]["bonus"] > 0:
        return False
    for rival in range(len(state.rows)):
        claim = outscored_claim(rival, pick, state.head[0]["tolerance"])
        if state.rows[rival]["seat"] < 0 and outlook(state.tally, SEEN, claim)[0] < favourites.FIRST_LEAD:
            return False
    return True


@inner
def guess_picks(state: BestState) -> None:
    """Seats the best of those that look within the limits. A pick keeps its seat, and with it its proofs."""
    for candidate in range(len(state.rows)):
        state.rows[candidate]["merit"] = _rate(state, candidate)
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
    for pick in state.picks:
        if state.favourites.head[0]["next_bonus"] > 0 and _earns_naming(state, pick):
            favourites.name(state.favourites, state.tally, pick)
