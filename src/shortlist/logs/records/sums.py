"""Sums and moments by group that do not depend on the order of the rows, even in the last digit."""

import math

import numpy as np

# 2**26 numbers of 26 bits add up without rounding, and a table has fewer rows than that.
_BITS = 26
_LEAST_EXPONENT = -1000


def sums(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Adds the values in slices of their digits, each of which adds up exactly."""
    total, rest = np.zeros(count), values
    while len(rest) and (largest := max(rest.max(), -rest.min())) > 2.0**_LEAST_EXPONENT:
        unit = 2.0 ** (math.frexp(largest)[1] - _BITS)
        part = rest / unit
        np.rint(part, out=part)
        part *= unit
        total += np.bincount(groups, part, count)
        rest = np.subtract(rest, part, out=part)
        if 2 * np.count_nonzero(rest) < len(rest):
            groups, rest = groups[rest != 0], rest[rest != 0]
    return total


def means(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """NaN for a group that is empty or holds a NaN."""
    lost = np.isnan(values)
    sizes = np.bincount(groups, minlength=count).astype(float)
    sizes[groups[lost]] = sizes[sizes == 0] = np.nan
    return sums(groups, np.where(lost, 0.0, values) if lost.any() else values, count) / sizes


def moments(groups: np.ndarray, values: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """For each group: the number of results, the number of NaN, the mean, and the squares about it."""
    is_lost = np.isnan(values)
    lost = np.bincount(groups[is_lost], minlength=count)
    if lost.any():
        groups, values = groups[~is_lost], values[~is_lost]
    sizes = np.bincount(groups, minlength=count)
    mean = sums(groups, values, count) / np.maximum(sizes, 1)
    return sizes, lost, mean, sums(groups, (values - mean[groups]) ** 2, count)
