"""Empirical means for the paper's bounds. They come from the SURE view, and allow for lost pulls."""

import math

import numpy as np

from shortlist.engine.jit import inner
from shortlist.engine.tally import SURE, Tally


@inner
def pulls(tally: Tally, arm: int) -> int:
    cell = tally.moments[arm, SURE, 0]
    return cell["n"] + cell["lost"]


@inner
def mean_range(tally: Tally, arm: int, column: int) -> tuple[float, float]:
    """The least and the most that the empirical mean can be, whatever the lost pulls would have given."""
    cell, kind = tally.moments[arm, SURE, column], tally.columns[column]
    if cell["lost"] == 0 and cell["n"] > 0:
        return cell["mean"], cell["mean"]
    if cell["lost"] == 0 or kind["sigma"] > 0:
        return -math.inf, math.inf
    share = cell["lost"] / (cell["n"] + cell["lost"])
    return cell["mean"] + share * (kind["low"] - cell["mean"]), cell["mean"] + share * (kind["high"] - cell["mean"])


@inner
def sigma_of(column: np.void) -> float:
    """The sub-Gaussian norm of a score. By Hoeffding's lemma, half of a range is one."""
    return column["sigma"] if column["sigma"] > 0 else (column["high"] - column["low"]) / 2
