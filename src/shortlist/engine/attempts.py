"""Working towards the proof of one claim: when to try it, and how much it needs evaluations."""

import math
from typing import Any

import numpy as np

from shortlist.engine.claims import NOBODY, Claim, evidence, evidence_is_cheap, has_items_left, is_spent, outlook
from shortlist.engine.jit import inner
from shortlist.engine.tally import PLANNED, SURE, Tally, is_settled, scale_of

# The mixture trails its ceiling by at least this much in practice, so trying sooner wastes time.
_LEAST_LAG = 1.0
# The urgency of a claim whose items have run out: below that of any other open claim.
SPENT = -1e9


@inner
def attempt(tally: Any, claim: Claim, needed: float, note: np.void) -> float:
    """Tries to prove a claim. Returns infinity if it is proven, and else how far along it is, from 0 to about 1.

    The full evidence is costly, so it is tried only once its ceiling reaches `note["retry"]`. That field
    learns how far the evidence trails. A proof leaves its evidence in `note["evidence"]`.
    """
    hope = outlook(tally, SURE, claim)[0]
    if hope < needed or note["retry"] == 0:
        note["retry"] = needed + _LEAST_LAG
    if hope >= (needed if evidence_is_cheap(tally) else note["retry"]):
        found = evidence(tally, claim, needed)
        if found >= needed:
            note["evidence"] = found
            return math.inf
        note["retry"] = min(hope + 0.8 * (needed - found), 4 * needed + 10)
    if not is_settled(tally):
        hope = outlook(tally, PLANNED, claim)[0]
    progress = hope / note["retry"]
    return max(progress, 0.0) if progress < 1e6 else 1e6


@inner
def urgency(tally: Tally, claim: Claim, progress: float) -> float:
    """How much an evaluation helps the claim. Serving the least evidence instead would hang on ties."""
    if is_spent(tally, claim):
        return SPENT
    n = float(tally.issued[claim.candidate])
    if claim.other != NOBODY and n > 0:
        n *= tally.issued[claim.other] / (n + tally.issued[claim.other])
    return (1 - math.sqrt(progress)) / math.sqrt(n) if n > 0 else 2.0


@inner
def is_lone_ticket(tally: Tally, candidate: int) -> bool:
    """Whether a new ticket is the only one open, and one of so many that the queue need not hear of it yet."""
    is_lone = tally.head[0]["issued"] == tally.head[0]["heard"] + 1
    return is_lone and tally.issued[candidate] > 16 and has_items_left(tally, candidate)


@inner
def least_level(tally: Any, claim: Claim, needed: float) -> float:
    """The lowest level, from its own upwards, at which a claim of being below it is proven, or infinity."""
    candidate, column, side, failed, other, ratio = claim
    unit = scale_of(tally, column)
    # Widen until the claim is proven, then halve the gap to the widest that failed.
    enough, trial = math.inf, failed
    while enough - failed > 1e-3 * failed + 1e-12 * unit:
        if evidence(tally, Claim(candidate, column, side, trial, other, ratio), needed) >= needed:
            enough = trial
        else:
            failed = trial
        trial = (failed + enough) / 2 if enough < math.inf else 2 * failed + unit / 64
        if failed > 1e30 * unit:
            return math.inf
    return enough
