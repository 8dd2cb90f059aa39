"""Evidence that one mean exceeds a level: the log of a mixture of bets. See docs/proofs/evidence.md.

A `Sample` is seen from the edge of the range that the claim points away from: the low end for "above",
and the high end, mirrored, for "below". Levels are distances from that edge. So one formula serves both.
"""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.jit import inner

BETS = 0.9 * 0.6 ** np.arange(20)
_PRIOR = (np.arange(len(BETS)) + 6.0) ** -2
LOG_PRIOR = np.log(_PRIOR / _PRIOR.sum())
_LOG_KEPT = np.log1p(-BETS)
_SIGMA_BETS = 3.0


class Sample(NamedTuple):
    """`n` results with this `mean`, and either noise `sigma` or, if that is 0, a lower edge at 0.

    With an edge, the worst sample with the same variance lies on the two points 0 and `peak`.
    """

    n: float
    mean: float
    peak: float
    sigma: float


@inner
def scaled(sample: Sample, factor: float) -> Sample:
    return Sample(sample.n, sample.mean * factor, sample.peak * factor, sample.sigma * factor)


@inner
def bet_wealth(sample: Sample, bet: int, level: float) -> tuple[float, float]:
    """A lower bound on one bet's log wealth, and its slope in the level."""
    n, mean, peak, sigma = sample
    if sigma > 0:
        stake = _SIGMA_BETS * BETS[bet]
        return n * stake * ((mean - level) / sigma - stake / 2), -n * stake / sigma
    if mean <= 0:
        return n * _LOG_KEPT[bet], 0.0
    wins = n * mean / peak
    payout = BETS[bet] * peak / level
    factor = 1 - BETS[bet] + payout
    return (n - wins) * _LOG_KEPT[bet] + wins * math.log(factor), -wins * payout / (factor * level)


@inner
def wealth(sample: Sample, level: float) -> tuple[float, float]:
    """The mixture's log wealth, which is convex and falling in the level, and its slope."""
    if sample.sigma == 0 and (level < 0 or (level == 0 and sample.mean > 0)):
        return math.inf, 0.0
    top, total, slope = -math.inf, 0.0, 0.0
    for bet in range(len(BETS)):
        value, change = bet_wealth(sample, bet, level)
        value += LOG_PRIOR[bet]
        if value > top:
            shrink = math.exp(top - value)
            top, total, slope = value, total * shrink + 1, slope * shrink + change
        elif value > top - 30:  # Leaving out a term only lowers the evidence.
            weight = math.exp(value - top)
            total, slope = total + weight, slope + weight * change
    return top + math.log(total), slope / total


@inner
def ceiling(sample: Sample, level: float) -> float:
    """The log wealth of the best bet in hindsight: cheap, and never below the mixture's."""
    n, mean, peak, sigma = sample
    if sigma == 0 and level < 0:
        return math.inf
    if mean <= level or n == 0:
        return 0.0
    if sigma > 0:
        return n * ((mean - level) / sigma) ** 2 / 2
    if level == 0:
        return math.inf
    wins = mean / peak
    gain = wins * math.log(mean / level)
    if wins < 1:
        gain += (1 - wins) * math.log((peak - mean) / (peak - level))
    return n * max(gain, 0.0)


@inner
def floor(sample: Sample, needed: float) -> float:
    """The highest level that the mean is proven to exceed with `needed` evidence, erring low."""
    n, mean, _, sigma = sample
    if sigma == 0 and (n == 0 or mean <= 0):
        return 0.0
    if n == 0:
        return -math.inf
    level = mean - sigma * math.sqrt(2 * needed / n) if sigma > 0 else mean / 2
    value, slope = wealth(sample, level)
    while value < needed:
        level = mean - 2 * (mean - level) - 1e-15 * abs(mean) if sigma > 0 else level / 4
        if sigma == 0 and level < 1e-12 * mean:
            return 0.0
        value, slope = wealth(sample, level)
    # A tangent lies under a convex curve, so Newton's steps from this side never pass the root.
    for _ in range(60):
        if value - needed < 1e-6:
            break
        level += (needed - value) / slope
        value, slope = wealth(sample, level)
    return level
