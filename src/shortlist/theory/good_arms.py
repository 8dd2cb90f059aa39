"""The complexity terms of Katz-Samuels and Jamieson, "The True Sample Complexity of Identifying Good Arms".

They speak of unit-variance arms. Means may come in any order; `j` is a rank, counted from 1 as in the paper.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from shortlist.errors import InputError
from shortlist.theory.arrays import Floats, between, checked, inverse_square, lead, number, whole


def h_low(means: ArrayLike, epsilon: float, k: int = 1) -> float:
    """Theorem 1: a lower bound on the expected pulls to output k ε-good arms. Below 0 it says nothing."""
    good, rest = _split_at_epsilon(means, epsilon)
    k = whole("k", k, 1, len(good))
    if not rest.size:
        return 0.0
    hardness = inverse_square(good[0] - rest)
    return float(k / len(good) * hardness.sum() - hardness[0]) / 64


def h_g(means: ArrayLike, epsilon: float, delta: float, j: int | None = None) -> float:
    """Theorem 2: the cost of an ε-good arm from a bracket of n/j arms; without `j`, the least over j."""
    good, rest = _split_at_epsilon(means, epsilon)
    delta = between("delta", delta, 0, 1)
    arms = len(good) + len(rest)
    clearance = good - rest.max(initial=-np.inf)

    def cost(j: int) -> float:
        among_good = inverse_square(np.maximum(good[j - 1] - good, clearance)).sum()
        among_rest = inverse_square(good[j - 1] - rest).sum()
        return float(among_good * math.log(arms / (j * delta)) - among_rest * math.log(delta)) / j

    return min(map(cost, _ranks(j, 1, len(good))))


def h_id(means: ArrayLike, threshold: float, delta: float, k: int = 1, j: int | None = None) -> float:
    """Theorem 3, equation 5: the cost of k arms above the threshold; without `j`, the least over j."""
    hits, rest = _split_at_threshold(means, threshold)
    delta, k = between("delta", delta, 0, 1), whole("k", k, 1, len(hits))
    arms = len(hits) + len(rest)

    def cost(j: int) -> float:
        among_hits = inverse_square(np.minimum(hits, hits[j - 1]) - threshold).sum()
        among_rest = inverse_square(hits[j - 1] - rest).sum()
        return k / j * float(among_hits * math.log(arms * k / (j * delta)) - among_rest * math.log(delta))

    return min(map(cost, _ranks(j, k, len(hits))))


def h_id_tilde(means: ArrayLike, threshold: float, delta: float, k: int = 1, j: int | None = None) -> float:
    """Theorem 3, equation 6: the variant of `h_id` that depends on the j-th arm's gap alone."""
    hits, rest = _split_at_threshold(means, threshold)
    delta, k = between("delta", delta, 0, 1), whole("k", k, 1, len(hits))
    scale = -(len(hits) + len(rest)) * k * math.log(delta)
    hardness = inverse_square(hits - threshold)
    return min(scale / rank * float(hardness[rank - 1]) for rank in _ranks(j, k, len(hits)))


def _ranks(j: int | None, first: int, last: int) -> range:
    if j is not None:
        first = last = whole("j", j, first, last)
    return range(first, last + 1)


def _split_at_epsilon(means: ArrayLike, epsilon: float) -> tuple[Floats, Floats]:
    ranked = -np.sort(-checked("means", means, 1))
    good = (lead(ranked, ranked[0], between("epsilon", epsilon, 0, np.inf)) > 0) | (ranked == ranked[0])
    return ranked[good], ranked[~good]


def _split_at_threshold(means: ArrayLike, threshold: float) -> tuple[Floats, Floats]:
    ranked = -np.sort(-checked("means", means, 1))
    above = lead(ranked, number("threshold", threshold)) > 0
    if not above.any():
        raise InputError(f"No mean is above the threshold {threshold:g}; the largest is {ranked[0]:g}.")
    return ranked[above], ranked[~above]
