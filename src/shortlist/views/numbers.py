"""Estimates as short text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

Estimate = Mapping[str, Any]


def decimals(estimates: Sequence[Estimate]) -> int:
    """Enough places to show two digits of a column's narrowest interval, or three if its means are smaller."""
    widths = [each["high"] - each["low"] for each in estimates if None not in (each["low"], each["high"])]
    sizes = [abs(each["mean"]) / 10 for each in estimates if each["mean"]]
    scale = min([width for width in widths if width > 0] or sizes or [0.1])
    scale = max(scale / 10, min(scale, 10 * max(sizes, default=scale)))
    return max(0, 1 - math.floor(math.log10(scale)))


def number(value: float | None, places: int) -> str:
    if value is None:
        return "-"
    return f"{value:z.{places}f}" if abs(value) < 1e15 and places <= 12 else f"{value:.3g}"


def interval(estimate: Estimate, places: int) -> str:
    """Empty where nothing is known, and where the mean is exact."""
    if estimate["low"] is None or estimate["high"] is None or estimate["low"] == estimate["high"]:
        return ""
    return f"[{number(estimate['low'], places)}, {number(estimate['high'], places)}]"


def columns(answer: Mapping[str, Any]) -> dict[str, list[Estimate]]:
    """The objective, what each limit measures, and the other metrics, each once, with a value for each row."""
    rows = answer["candidates"]
    shown = {answer["objective"]: [row["objective"] for row in rows]}
    for index, limit in enumerate(rows[0]["limits"] if rows else ()):
        shown.setdefault(limit["measure"], [row["limits"][index] for row in rows])
    for name in rows[0]["metrics"] if rows else ():
        if f"`{name}`" not in shown:
            shown.setdefault(name, [row["metrics"][name] for row in rows])
    return shown
