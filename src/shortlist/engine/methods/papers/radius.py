"""The confidence radius U(t, δ) of Top Feasible Arm Identification, which the methods of both papers use."""

import math

from shortlist.engine.jit import inner

# The bound is proven only up to this δ. A larger one is lowered to it, which widens the radius.
MAX_DELTA = 0.1


@inner
def radius(n: float, delta: float, sigma: float) -> float:
    """With probability 1 − δ, a mean of n σ-sub-Gaussian pulls is at most this far to one side, for all n."""
    if n == 0:
        return math.inf
    surprise = -math.log(min(delta, MAX_DELTA))
    return sigma * math.sqrt((2 * surprise + 6 * math.log(surprise) + 3 * math.log(1 + math.log(n))) / n)
