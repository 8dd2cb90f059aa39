"""Checks one evaluation's result against the declared metrics."""

from collections.abc import Mapping
from typing import Any

from shortlist.errors import InputError, OutOfRange
from shortlist.question.checks import MAX_MAGNITUDE
from shortlist.question.metrics import Bounded, Metric

Values = tuple[float, ...]


class ResultReader:
    """Turns a result into one float for each metric. Keys that name no metric are ignored."""

    def __init__(self, metrics: Mapping[str, Metric]) -> None:
        self._metrics = metrics
        self.ranges = [
            (name, kind.low, kind.high) if isinstance(kind, Bounded) else (name, -MAX_MAGNITUDE, MAX_MAGNITUDE)
            for name, kind in metrics.items()
        ]

    def read(self, result: Any, candidate: str) -> Values:
        if type(result) is not dict and not isinstance(result, Mapping):
            result = self._named(result, candidate)
        values = []
        for name, low, high in self.ranges:
            value = result.get(name)
            if type(value) not in (float, int) or not low <= value <= high:
                value = self._unusual(result, name, candidate)
            values.append(float(value))
        return tuple(values)

    def _named(self, result: Any, candidate: str) -> Mapping[str, Any]:
        if hasattr(result, "keys"):  # A row of a data frame, or of a database.
            return dict(result)
        if hasattr(result, "_asdict"):
            return result._asdict()
        if len(self._metrics) == 1:
            return dict.fromkeys(self._metrics, result)
        raise InputError(
            f"The result for {candidate!r} must map each of {', '.join(map(repr, self._metrics))} "
            f"to a number, not {result!r:.80}."
        )

    def _unusual(self, result: Mapping[str, Any], name: str, candidate: str) -> float:
        if name not in result:
            raise InputError(f"The result for {candidate!r} lacks the metric {name!r}. It has {list(result)!r:.200}.")
        given, metric = result[name], self._metrics[name]
        place = f"The result for {candidate!r} has {name!r} = {given!r:.80}"
        try:
            value = float("nan" if isinstance(given, str | bytes) else given)
        except (TypeError, ValueError, OverflowError):
            value = float("nan")
        if not abs(value) <= MAX_MAGNITUDE:
            raise InputError(f"{place}, which is not a finite number.")
        if not isinstance(metric, Bounded) or metric.low <= value <= metric.high:
            return value
        if metric.clip:
            return min(max(value, metric.low), metric.high)
        raise OutOfRange(
            f"{place}, outside its range [{metric.low:g}, {metric.high:g}]. If the value is right, widen the range "
            "or let it clip: `amend` does that and keeps the results so far."
        )
