"""Who is most worth proving within the limits next.

The best objectives tend to crowd at a limit, where proof is slowest. So some turns go instead to the candidate
that would gain most on the proven pick for each evaluation. That proves an easy pick first, and then better ones.
"""

import math

import numpy as np

from shortlist.engine.jit import inner
from shortlist.engine.limits import OPEN, WITHIN, Limits, limit_claim
from shortlist.engine.methods.many.costs import claim_cost
from shortlist.engine.methods.many.estimates import estimate, reach, shrunk
from shortlist.engine.tally import OBJECTIVE, Tally

# The standard errors of caution about the objective, and about each limit.
_GAIN_CAUTION, _COST_CAUTION = 1.0, 0.5


@inner
def prospect(tally: Tally, limits: Limits, norms: np.ndarray, candidate: int, needed: float, bar: float) -> float:
    """The gain over `bar` for each evaluation that the proof would take, or minus infinity if there is none."""
    told, cost = estimate(tally, norms, candidate, OBJECTIVE), 0.0
    gain = 1.0 if bar == -math.inf else reach(shrunk(told, norms[OBJECTIVE]), -_GAIN_CAUTION) - bar
    if gain <= 0 or told.n == 0:
        return -math.inf
    for limit in range(len(limits.rules)):
        if limits.sides[candidate, limit]["standing"] == OPEN:
            claim = limit_claim(limits, candidate, limit, WITHIN)
            cost = max(cost, claim_cost(tally, norms, claim, needed, -_COST_CAUTION))
    return gain / cost if 0 < cost < math.inf else -math.inf
