"""A guess at how many more evaluations would prove a claim that one mean is above a level. It steers sampling."""

import math

import numpy as np

from shortlist.engine.claims import Claim, outlook
from shortlist.engine.jit import inner
from shortlist.engine.methods.many.estimates import estimate, evidence_rate, in_units, lean, planned, reach, shrunk
from shortlist.engine.regions.evidence import is_region
from shortlist.engine.tally import SEEN, Tally

# About how far the evidence trails its outlook.
_LAG = 2.0
# The standard errors of optimism about open tickets: too few can be made up next round, and too many cannot.
_OPEN_HOPE = 0.5


@inner
def claim_cost(tally: Tally, norms: np.ndarray, claim: Claim, needed: float, hope: float) -> float:
    """The evaluations beyond the open tickets, if the mean is `hope` standard errors better than it looks."""
    candidate, column = claim.candidate, claim.column
    norm, issued, aim, so_far = norms[column], tally.issued[candidate], needed + _LAG, outlook(tally, SEEN, claim)[0]
    if so_far > 2 * aim:
        return 0.0
    told, level = estimate(tally, norms, candidate, column), in_units(tally, column, claim.level)
    if is_region(tally.shapes, column):
        likely = so_far / max(told.n, 1.0)
        rate = max(lean(tally, claim) + hope, 0.0) ** 2 / (2 * issued)
    else:
        guess = planned(told, norm, issued)
        likely = evidence_rate(guess, reach(shrunk(told, norm), _OPEN_HOPE), level) if issued > told.n else 0.0
        rate = evidence_rate(guess, reach(guess, hope), level)
    lacking = max(aim - so_far, 1.0) - (issued - told.n) * likely
    if lacking <= 0:
        return 0.0
    return lacking / rate if rate > 0 else math.inf
