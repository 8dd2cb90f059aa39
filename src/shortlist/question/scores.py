"""Scores: the single numbers, worked out from each result, that the engine reasons about."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from shortlist.errors import InputError, suggest
from shortlist.question.checks import MAX_MAGNITUDE
from shortlist.question.limits import Limit, Weights
from shortlist.question.metrics import Bounded, Metric, SubGaussian, Unbounded


@dataclass(frozen=True)
class Score:
    """A weighted sum of the metrics, turned so that higher is better.

    It lies in [low, high], or else has noise `sigma`. With a `cut`, it is instead 1 where that sum is at
    least the cut, and 0 elsewhere.
    """

    weights: tuple[float, ...]
    low: float = -math.inf
    high: float = math.inf
    sigma: float = 0.0
    cut: float | None = None


@dataclass(frozen=True)
class Requirement:
    """A limit as the engine sees it: mean score - control * (the control's mean score) >= level."""

    limit: Limit
    score: Score
    level: float
    margin: float

    @property
    def span(self) -> tuple[float, float]:
        """The least and the most that the left side can be."""
        low, high, control = self.score.low, self.score.high, self.limit.control
        return (low - control * high, high - control * low) if control else (low, high)


def _row(weights: Weights, sign: int, metrics: Mapping[str, Metric], place: str) -> tuple[float, ...]:
    for name, _ in weights:
        if name == "baseline" and name not in metrics:
            raise InputError(f"{place!r} speaks of a baseline, so Best needs baseline= to name the control.")
        if name not in metrics:
            raise InputError(f"Unknown metric {name!r} in {place!r}. {suggest(name, metrics)}")
    return tuple(sign * dict(weights).get(name, 0.0) + 0.0 for name in metrics)


def linear_score(weights: Weights, sign: int, metrics: Mapping[str, Metric], independent: bool, place: str) -> Score:
    row = _row(weights, sign, metrics, place)
    low = high = 0.0
    sigmas = []
    for weight, (name, metric) in zip(row, metrics.items(), strict=True):
        if not weight:
            continue
        if isinstance(metric, Unbounded):
            raise InputError(
                f"{place!r} needs the mean of {name!r}, and no mean can be proven without a range or a sigma. "
                f"Declare one, or limit a quantile such as p95({name})."
            )
        if isinstance(metric, SubGaussian):
            low, high = -math.inf, math.inf
            sigmas.append(abs(weight) * metric.sigma)
        elif isinstance(metric, Bounded):
            low += min(weight * metric.low, weight * metric.high)
            high += max(weight * metric.low, weight * metric.high)
            sigmas.append(abs(weight) * (metric.high - metric.low) / 2)
    if not (0.1 / MAX_MAGNITUDE <= sum(sigmas) <= 10 * MAX_MAGNITUDE and low < high):
        raise InputError(f"The weights in {place!r} are too large or too small to compute with.")
    if math.isfinite(low):
        return Score(row, low, high)
    return Score(row, sigma=math.hypot(*sigmas) if independent else sum(sigmas))


def requirement(limit: Limit, margin: float, metrics: Mapping[str, Metric], independent: bool) -> Requirement:
    sign = -1 if limit.at_most else 1
    level = sign * limit.bound
    if limit.percentile is None:
        score = linear_score(limit.weights, sign, metrics, independent, str(limit))
    else:
        # p95(x) <= 2 says that at least 95% of the values are at most 2.
        score = Score(_row(limit.weights, sign, metrics, str(limit)), 0.0, 1.0)
        score = replace(score, cut=math.nextafter(level, math.inf) if limit.strict else level)
        level = (limit.percentile if limit.at_most else 100 - limit.percentile) / 100
    needed = Requirement(limit, score, level, margin)
    if level >= needed.span[1]:
        raise InputError(
            f"The limit {str(limit)!r} is at or past the edge of the declared range, so it can never be proven: "
            "no number of evaluations rules out a rare exception. Move it a little inside the range."
        )
    return needed
