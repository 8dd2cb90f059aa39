"""An answer as a table for a file: a row for each evaluated candidate, and nothing rounded."""

from collections.abc import Mapping
from typing import Any

from shortlist.views import numbers


def answer_columns(answer: Mapping[str, Any]) -> dict[str, list[Any]]:
    rows, picks = answer["candidates"], set(answer["picks"])
    table = {
        "candidate": [row["name"] for row in rows],
        "verdict": [row["verdict"] for row in rows],
        "guess": [row["verdict"] == "undecided" and row["name"] in picks for row in rows],
    }
    for key in ("reason", "evaluations", "lost", "failed"):
        table[key] = [row[key] for row in rows]
    for title, estimates in numbers.columns(answer).items():
        for end in ("mean", "low", "high"):
            table[f"{title} {end}"] = [estimate[end] for estimate in estimates]
    return table
