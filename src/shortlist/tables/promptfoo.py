"""The JSON file that `promptfoo eval --output` writes."""

import json
from pathlib import Path
from typing import Any

from shortlist.errors import InputError
from shortlist.tables.results import Result, distinct_names, expecting, one_line, results_table
from shortlist.tables.table import Table, excerpt

# The values of `failureReason`.
_NONE, _WRONG_ANSWER, _ERROR = 0, 1, 2


def is_promptfoo(document: Any) -> bool:
    results = document.get("results") if isinstance(document, dict) else None
    return isinstance(results, dict) and isinstance(results.get("results"), list)


def read_promptfoo(path: Path, document: dict[str, Any]) -> Table:
    rows = document["results"]["results"]
    places = [f"{path}, result {number}" for number in range(1, len(rows) + 1)]
    with expecting("promptfoo result file", path):
        # Rows are in the order they finished. Names must not depend on that.
        in_order = sorted(rows, key=lambda row: (row["testIdx"], row["promptIdx"]))
        candidates = distinct_names({_candidate(row): " / ".join(_candidate(row)[1:]) for row in in_order})
        items = _items(in_order)
        results = [
            Result(
                place=place,
                labels={"candidate": candidates[_candidate(row)], "item": items[row["testIdx"]]},
                scores=dict(row.get("namedScores") or {}),
                measures=_measures(row),
                error=_error(place, row),
            )
            for place, row in zip(places, rows, strict=True)
        ]
        cached = sum(bool((row.get("response") or {}).get("cached")) for row in rows)
    note = f"{path}: {cached:,} results are cached. To measure cost and latency, run with --no-cache."
    return results_table(str(path), results, [note] if cached else [])


def _candidate(row: dict[str, Any]) -> tuple[int, str, str]:
    provider, prompt = row["provider"], row["prompt"]
    return row["promptIdx"], provider.get("label") or provider["id"], one_line(prompt["label"])


def _items(rows: list[dict[str, Any]]) -> dict[int, str]:
    """An item for each test index. `--repeat` gives a repeat a new index, so tests go by content."""
    contents: dict[int, str] = {}
    wanted: dict[str, str] = {}
    for row in rows:
        if row["testIdx"] in contents:
            continue
        test = row["testCase"]
        variables = {name: value for name, value in (test.get("vars") or {}).items() if name[:2] != "__"}
        content = json.dumps([test.get("description"), variables, test.get("assert")], sort_keys=True)
        contents[row["testIdx"]] = content
        wanted.setdefault(content, one_line(test.get("description") or "") or f"test {len(wanted) + 1}")
    names = distinct_names(wanted)
    return {index: names[content] for index, content in contents.items()}


def _measures(row: dict[str, Any]) -> dict[str, Any]:
    response = row.get("response") or {}
    cached = response.get("cached")
    return {
        "success": row["success"],
        "score": row["score"],
        # The row's own cost is 0 where the provider gave none, and a false 0 would pass any limit.
        "cost": (response.get("cost") or None) if cached else response.get("cost"),
        "latency_ms": (response if cached else row).get("latencyMs"),
        "tokens": (response.get("tokenUsage") or {}).get("total"),
    }


def _error(place: str, row: dict[str, Any]) -> str | None:
    # A wrong answer has an `error` too: the assertion that it failed.
    reason = row.get("failureReason", _NONE)
    if reason not in (_NONE, _WRONG_ANSWER, _ERROR):
        raise InputError(f"{place}: failureReason is {excerpt(reason)}, and must be the number 0, 1 or 2.")
    ungraded = reason == _NONE and row.get("error") and not row.get("gradingResult")
    if reason == _ERROR or ungraded:
        return one_line(row.get("error") or "", 200) or "error"
    return None
