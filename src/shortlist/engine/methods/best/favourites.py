"""Naming a favourite in advance, so that its win need not be discounted for all the others that might have won.

The results that made a candidate the favourite cannot count this way, so it has a second tally of the later ones.
Each favourite gets a smaller share of the allowed error than the last. See docs/proofs/best.md.
"""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.attempts import attempt
from shortlist.engine.claims import Claim, evidence, outlook, pair_evidence, pair_outlook
from shortlist.engine.jit import inner, record_type
from shortlist.engine.tally import ISSUED, MOMENTS, OBJECTIVE, REVISED, Tally, add_score

# The share of the error for order that goes to favourites.
SHARE = 0.75
# Of that share, the part left for later favourites once `top` have been named.
_LEFT = 0.35
# The log evidence, at its ceiling, that a pick needs against every rival to be named.
FIRST_LEAD = 1.2

HEAD = record_type(next_bonus="f8", bonus_step="f8")
# `bonus` is how much less log evidence a favourite's pairs need, or 0. Tickets from `since` on count.
ROW = record_type(bonus="f8", since="i8")
# The attempt at a pair with the favourite's later results, and whether it is ahead of the plain one.
PAIR = record_type(evidence="f8", retry="f8", ahead="?")


class Favourites(NamedTuple):
    head: np.ndarray
    rows: np.ndarray  # [candidate]
    pairs: np.ndarray  # [candidate, seat]
    later: Tally  # Each favourite's objective, from the tickets issued since it was named.


class Named(NamedTuple):
    """Stands in for the tally: all of a rival's results, against a favourite's later ones."""

    head: np.ndarray
    whole: Tally
    later: Tally


@outlook.register(Named)
def _outlook(tally: Named, view: int, claim: Claim) -> tuple[float, float]:
    return pair_outlook(tally.whole, tally.later, view, claim)


@evidence.register(Named)
def _evidence(tally: Named, claim: Claim, enough: float) -> float:
    return pair_evidence(tally.whole, tally.later, claim, enough)


def are_worthwhile(count: int, top: int, tolerance: float) -> bool:
    """Whether each pick has enough rivals. A tolerance invites near ties, where the first favourite often loses."""
    return count - top >= (30 if tolerance else 6) * top


def new_favourites(tally: Tally, top: int, plain_needed: float, error: float) -> Favourites:
    """The favourites' pairs may err with chance `error` in all. With 0, nobody is ever named."""
    head, count = np.zeros(1, HEAD), len(tally.issued)
    if error:
        decay = _LEFT ** (1 / top)
        head[0] = (plain_needed - math.log(top / (error * (1 - decay))), -math.log(decay))
    kept = count if error else 0
    later = Tally(
        tally.head.copy(),
        tally.columns[:1].copy(),
        tally.weights,
        np.zeros(kept, np.int64),
        np.zeros((kept, 2, 1), MOMENTS),
    )
    return Favourites(head, np.zeros(count, ROW), np.zeros((kept, top), PAIR), later)


@inner
def name(favourites: Favourites, tally: Tally, candidate: int) -> None:
    head, row = favourites.head[0], favourites.rows[candidate]
    row["bonus"], row["since"] = head["next_bonus"], tally.head[0]["issued"]
    head["next_bonus"] -= head["bonus_step"]


@inner
def count_later(favourites: Favourites, tally: Tally, events: int, candidate: int, position: int) -> None:
    """Counts a ticket's event. An observed batch never becomes proof here: it may have been read before the naming."""
    row = favourites.rows[candidate]
    if row["bonus"] > 0 and position >= row["since"] and not events & REVISED:
        favourites.later.issued[candidate] += (events & ISSUED) != 0
        add_score(favourites.later, events, candidate, OBJECTIVE, tally.columns[OBJECTIVE]["value"])


@inner
def attempt_either_way(
    favourites: Favourites, tally: Tally, claim: Claim, seat: int, needed: float, plain: np.void, compare: bool
) -> float:
    """`attempt` for a pair. Unless told to `compare`, it tries only the way that was ahead last time."""
    bonus = favourites.rows[claim.other]["bonus"]
    if bonus == 0:
        return attempt(tally, claim, needed, plain)
    named, progress = favourites.pairs[claim.candidate, seat], -1.0
    if plain["retry"] == 0:  # The seat has a new pick.
        named["retry"], compare = 0.0, True
    if compare or not named["ahead"]:
        progress = attempt(tally, claim, needed, plain)
    if progress < math.inf and (compare or named["ahead"]):
        named_progress = attempt(Named(tally.head, tally, favourites.later), claim, needed - bonus, named)
        if named_progress == math.inf:
            plain["evidence"] = named["evidence"] + bonus
        named["ahead"], progress = named_progress > progress, max(named_progress, progress)
    return progress


@inner
def evidence_either_way(favourites: Favourites, tally: Tally, claim: Claim, enough: float) -> float:
    """A pair's log evidence, on the scale of the plain threshold."""
    found, bonus = evidence(tally, claim, enough), favourites.rows[claim.other]["bonus"]
    if bonus > 0 and found < enough:
        named = evidence(Named(tally.head, tally, favourites.later), claim, enough - bonus)
        if named > 0:
            return max(found, named + bonus)
    return found


class EitherWay(NamedTuple):
    """Stands in for the tally: whichever way gives a pair more evidence."""

    columns: np.ndarray
    whole: Tally
    favourites: Favourites


@evidence.register(EitherWay)
def _either_evidence(tally: EitherWay, claim: Claim, enough: float) -> float:
    return evidence_either_way(tally.favourites, tally.whole, claim, enough)


@inner
def outlook_ahead(favourites: Favourites, tally: Tally, view: int, claim: Claim, seat: int) -> tuple[float, float]:
    """`outlook` in the way that is ahead. `seat` is negative for a claim about a limit."""
    if seat >= 0 and favourites.rows[claim.other]["bonus"] > 0 and favourites.pairs[claim.candidate, seat]["ahead"]:
        return outlook(Named(tally.head, tally, favourites.later), view, claim)
    return outlook(tally, view, claim)
