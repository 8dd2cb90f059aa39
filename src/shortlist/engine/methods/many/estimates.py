"""Hopeful and cautious guesses at a mean, which steer sampling among many candidates. They prove nothing.

A guess is a Wilson bound, with the variance of 0/1 data scaled down by a dispersion that is learnt from the
candidate and its pool. Guesses are in units: 0 to 1 across a range, or else sigmas.
"""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.claims import Claim, about_one, outlook
from shortlist.engine.evidence.bets import Sample, ceiling
from shortlist.engine.jit import inner, record_type
from shortlist.engine.methods.many.pool import Pool
from shortlist.engine.regions.evidence import is_region, standard_depth
from shortlist.engine.tally import SEEN, Tally, scale_of
from shortlist.question.problem import Problem

# The pool counts as this many results in a candidate's dispersion.
_DISPERSION_PRIOR = 8.0
# For open tickets the pool's mean counts as this many more: a round cannot be stopped once luck runs out.
_ROUND_PRIOR = 2.0
_LEAST_DISPERSION = 1e-12

# What is usual in the pool, for one column, and how many results that is worth beside a candidate's own.
NORM = record_type(mean="f8", dispersion="f8", prior="f8")


class Estimate(NamedTuple):
    n: float
    mean: float
    dispersion: float  # The variance, as a share of the most that the range or sigma allows.
    has_range: bool


def new_norms(problem: Problem) -> np.ndarray:
    """A NORM for the objective and each limit."""
    return np.array([(0.5, 1.0, 1.0)] * (1 + len(problem.requirements)), NORM)


@inner
def in_units(tally: Tally, column: int, score: float) -> float:
    kind = tally.columns[column]
    return (score if kind["sigma"] > 0 else score - kind["low"]) / scale_of(tally, column)


@inner
def _spread(tally: Tally, candidate: int, column: int) -> tuple[float, float]:
    """The candidate's sum of squared deviations in units, and the most that it can be expected to be."""
    cell = tally.moments[candidate, SEEN, column]
    if cell["n"] < 2:
        return 0.0, 0.0
    mean = in_units(tally, column, cell["mean"])
    most = (cell["n"] - 1) * (1.0 if tally.columns[column]["sigma"] > 0 else mean * (1 - mean))
    return cell["squares"] / scale_of(tally, column) ** 2, most


@inner
def learn_norms(norms: np.ndarray, tally: Tally, pool: Pool, pull: float) -> None:
    """The prior is worth about `pull` successes, so it counts for more where they are rare."""
    # No candidate counts for much more than the average one, or the leaders' many results would set the norm.
    most_weight = 1 + 2 * tally.head[0]["heard"] / max(pool.head[0]["opened"], 1)
    for column in range(len(norms)):
        norm, weights, total, spread, most = norms[column], 0.0, 0.0, 0.0, 0.0
        for place in range(pool.head[0]["reach"]):
            cell = tally.moments[pool.order[place], SEEN, column]
            if cell["n"]:
                weight, (own, own_most) = min(cell["n"], most_weight), _spread(tally, pool.order[place], column)
                weights, total = weights + weight, total + weight * in_units(tally, column, cell["mean"])
                spread, most = spread + own * weight / cell["n"], most + own_most * weight / cell["n"]
        if most > 0:
            norm["dispersion"] = min(max(spread / most, _LEAST_DISPERSION), 1.0)
        if tally.columns[column]["sigma"] > 0:
            norm["mean"], variance = total / max(weights, 1.0), 0.25
        else:
            norm["mean"] = (total + norm["dispersion"] / 2) / (weights + norm["dispersion"])
            variance = max(norm["mean"] * (1 - norm["mean"]), _LEAST_DISPERSION)
        norm["prior"] = pull * norm["dispersion"] / variance


@inner
def estimate(tally: Tally, norms: np.ndarray, candidate: int, column: int) -> Estimate:
    """From the results told. Losses sit at the bottom of a range, as they do in proofs."""
    cell, dispersion = tally.moments[candidate, SEEN, column], norms[column]["dispersion"]
    has_range, heard = tally.columns[column]["sigma"] == 0, float(cell["n"] + cell["lost"])
    if is_region(tally.shapes, column):
        return Estimate(heard, in_units(tally, column, 0.0) + standard_depth(tally, candidate, column), 1.0, False)
    mean = in_units(tally, column, cell["mean"]) if cell["n"] else 0.0
    if has_range:
        mean = min(max(mean, 0.0), 1.0)
        if cell["lost"]:
            return Estimate(heard, mean * cell["n"] / heard, 1.0, True)
    spread, most = _spread(tally, candidate, column)
    if most > 0:
        dispersion += (min(spread / most, 1.0) - dispersion) * (heard - 1) / (heard - 1 + _DISPERSION_PRIOR)
    return Estimate(heard, mean, dispersion, has_range)


@inner
def shrunk(told: Estimate, norm: np.void) -> Estimate:
    """Drawn towards the pool: among many candidates, a few good results are mostly luck."""
    n = told.n + norm["prior"]
    return Estimate(n, told.mean + (norm["mean"] - told.mean) * norm["prior"] / n, told.dispersion, told.has_range)


@inner
def _expected(told: Estimate, norm: np.void) -> float:
    """What to count on from an open ticket."""
    prior = norm["prior"] + _ROUND_PRIOR * told.dispersion
    return told.mean + (norm["mean"] - told.mean) * prior / (told.n + prior)


@inner
def planned(told: Estimate, norm: np.void, issued: int) -> Estimate:
    """Shrunk, and as if the open tickets came in as expected. That is what spreads a batch."""
    n, mean, dispersion, has_range = shrunk(told, norm)
    pending = issued - told.n
    if pending > 0:
        mean += (_expected(told, norm) - mean) * pending / (n + pending)
    return Estimate(n + pending, mean, dispersion, has_range)


@inner
def lean(tally: Tally, claim: Claim) -> float:
    """In standard errors, how far the results told favour a claim. This serves regions, which have no one mean."""
    against = about_one(claim.candidate, claim.column, -claim.side, claim.level)
    return math.sqrt(2 * outlook(tally, SEEN, claim)[0]) - math.sqrt(2 * outlook(tally, SEEN, against)[0])


@inner
def reach(guess: Estimate, z: float) -> float:
    """The mean that lies `z` standard errors above the estimate, or below it for a negative `z`."""
    n, mean, dispersion, has_range = guess
    step = z * math.sqrt(dispersion / n)
    if not has_range:
        return mean + step
    return (mean + step**2 / 2 + step * math.sqrt(mean * (1 - mean) + step**2 / 4)) / (1 + step**2)


@inner
def evidence_rate(guess: Estimate, mean: float, level: float) -> float:
    """The log evidence for being above `level` that each evaluation would bring, if `mean` were true."""
    if guess.has_range:
        return ceiling(Sample(1.0, mean, mean + guess.dispersion * (1 - mean), 0.0), level)
    return ceiling(Sample(1.0, mean, 0.0, 1.0), level)


@inner
def is_blocked(tally: Tally, candidate: int, columns: int) -> bool:
    """Whether a loss that has no worst value bars all proof for the candidate, until its result is told."""
    if tally.moments[candidate, SEEN, 0]["lost"]:
        for column in range(columns):
            if tally.columns[column]["sigma"] > 0:
                return True
    return False
