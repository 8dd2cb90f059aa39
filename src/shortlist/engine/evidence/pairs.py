"""Evidence that one mean leads another, from independent samples. See docs/proofs/evidence.md.

The claim is false only if, for some level, the first mean is at most that level and the mirrored second
mean is at most `span - level`. The evidence is the least, over all levels, that rules out both at once.
"""

import math

from shortlist.engine.evidence.bets import Sample, ceiling, wealth
from shortlist.engine.jit import inner

_PRECISION = 1e-3


@inner
def _meeting_level(first: Sample, second: Sample, span: float) -> float:
    """About the level that the two samples, together, refute least."""
    gap = first.mean + second.mean - span
    if first.sigma > 0:
        one, other = first.sigma**2 / first.n, second.sigma**2 / second.n
        return first.mean - gap * one / (one + other)
    low, high = max(0.0, span - second.mean), min(span, first.mean)
    for _ in range(9):
        level = (low + high) / 2
        rest = span - level
        # The slopes of the two ceilings, cross-multiplied.
        pull = first.n * (first.mean - level) * rest * (second.peak - rest)
        push = second.n * (second.mean - rest) * level * (first.peak - level)
        low, high = (level, high) if pull > push else (low, level)
    return (low + high) / 2


@inner
def pair_ceiling(first: Sample, second: Sample, span: float) -> tuple[float, float]:
    """A cheap ceiling on the evidence, and the share of it that is the first sample's (-1 if there is none)."""
    if first.sigma == 0 and span <= 0:
        return math.inf, 0.5
    if first.mean + second.mean <= span or (first.sigma > 0 and first.n * second.n == 0):
        return 0.0, -1.0
    level = _meeting_level(first, second, span)
    own = ceiling(first, level)
    both = own + ceiling(second, span - level)
    return both, own / both if 0 < both < math.inf else -1.0


@inner
def pair_wealth(first: Sample, second: Sample, span: float, enough: float) -> float:
    """A lower bound on the least joint log wealth. The search stops early once it has shown `enough`.

    The bound is where two tangents cross, so it holds wherever the search stops.
    """
    has_edges = first.sigma == 0
    if has_edges and span <= 0:
        return math.inf
    gap = first.mean + second.mean - span
    if gap <= 0 or (not has_edges and first.n * second.n == 0):
        return 0.0
    left, right = (0.0, span) if has_edges else (-math.inf, math.inf)
    level = _meeting_level(first, second, span)
    if has_edges:
        level = min(max(level, 1e-6 * span), (1 - 1e-6) * span)
    step = gap / 16
    left_value = left_slope = right_value = right_slope = math.nan
    bound, least = 0.0, math.inf
    for _ in range(60):
        one, one_slope = wealth(first, level)
        other, other_slope = wealth(second, span - level)
        value, slope = one + other, one_slope - other_slope
        least = min(least, value)
        if slope == 0:
            return max(bound, value) if value < math.inf else bound
        if slope < 0:
            left, left_value, left_slope = level, value, slope
        else:
            right, right_value, right_slope = level, value, slope
        if math.isnan(right_value):
            lowest = value + slope * (right - level)
            level = min(level + step, (level + 7 * right) / 8)
        elif math.isnan(left_value):
            lowest = value + slope * (left - level)
            level = max(level - step, (level + 7 * left) / 8)
        else:
            width = right - left
            reach = (right_value - right_slope * width - left_value) / (left_slope - right_slope)
            lowest = left_value + left_slope * reach
            level = left + min(max(reach, width / 16), width * 15 / 16)
        step *= 3
        if lowest > bound:
            bound = lowest
        if bound >= enough or least - bound < _PRECISION:
            break
    return bound
