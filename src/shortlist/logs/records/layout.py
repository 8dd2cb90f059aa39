"""What the user says about a table, and which of its columns the question reads."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from shortlist.errors import InputError, suggest
from shortlist.question import checks
from shortlist.question.limits import read_objective
from shortlist.question.metrics import Metric
from shortlist.question.parser import NAME
from shortlist.question.questions import Question
from shortlist.question.region_text import RegionLimit
from shortlist.tables import Table, lookalikes, read_table
from shortlist.tables.memory import table_from_python

KINDS = ("log", "counts", "means")
MISSING = ("lost", "drop", "ignore")


@dataclass(frozen=True)
class Layout:
    """The keywords that `analyze`, `replay` and `plan` share. docs/logs.md describes each."""

    candidate: str | None = None
    item: str | None = None
    metrics: Mapping[str, Metric] | Metric = field(default_factory=dict)
    kind: str | None = None
    out_of: str | None = None
    repeats: Mapping[str, Sequence[str]] = field(default_factory=dict)
    missing: str = "lost"
    min_rows: int = 1
    lookalikes: str | None = None
    sheet: str | None = None

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> "Layout":
        known = [each.name for each in fields(cls)]
        if unknown := [name for name in keywords if name not in known]:
            raise InputError(f"Unknown option {unknown[0]!r}. {suggest(unknown[0], known)}")
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        checks.one_of(self.kind or "log", "kind of table", KINDS)
        checks.one_of(self.missing, "choice for missing cells", MISSING)
        checks.one_of(self.lookalikes or "keep", "choice for names that look alike", lookalikes.CHOICES)
        checks.whole(self.min_rows, "min_rows")
        given = self.metrics.values() if isinstance(self.metrics, Mapping) else [self.metrics]
        if not all(isinstance(metric, Metric) for metric in given):
            raise InputError("metrics must map each name to its kind, as in {'cost': Bounded(0, 5)}.")
        if self.out_of and self.kind not in (None, "counts"):
            raise InputError(f"--out-of is for a table of counts, and --kind says {self.kind}.")
        if len({len(columns) for columns in self.repeats.values()}) > 1 or not all(self.repeats.values()):
            raise InputError("--repeats needs the same number of columns for each metric, and at least one.")


def open_table(source: Any, layout: Layout) -> Table:
    if isinstance(source, str | os.PathLike):
        return read_table(source, sheet=layout.sheet)
    # Guessed means, such as {"A": {"correct": 0.8}}, have a row for each key.
    if isinstance(source, Mapping) and source and all(isinstance(row, Mapping) for row in source.values()):
        source = [{**row, "candidate": name} for name, row in source.items()]
    return table_from_python(source)


def names_in(text: str, known: Table | Sequence[str] = ()) -> list[str]:
    """The metrics in a sum. A whole column name needs no backticks, whatever it contains."""
    if isinstance(text, str) and not re.fullmatch(NAME, text) and text in known:
        return [text]
    return [name for name, _ in read_objective(text)[0]]


def metric_names(table: Table, question: Question, layout: Layout) -> tuple[list[str], dict[str, Metric]]:
    """The metrics to read, spelt as in the question, and the kinds that the user gave them by name."""
    names = names_in(question.objective, table)
    for limit in question.limits:
        names += limit.region.metrics if isinstance(limit, RegionLimit) else dict(limit.weights)
    if "baseline" in names and "baseline" not in table:
        raise InputError("A limit speaks of a baseline, so --baseline must name the control.")

    def column(name: str) -> str:
        return name if name in layout.repeats else table.find(name)

    spelling: dict[str, str] = {}
    for name in names:
        if spelling.setdefault(column(name), name) != name:
            raise InputError(f"{name!r} and {spelling[column(name)]!r} are one column. Spell it one way.")
    given = layout.metrics if isinstance(layout.metrics, Mapping) else {}
    declared = {spelling.setdefault(column(name), name): metric for name, metric in given.items()}
    names = list(spelling.values())
    if layout.repeats and (single := [name for name in names if name not in layout.repeats]):
        raise InputError(f"With --repeats, every metric needs a column for each repeat, and {single[0]!r} has none.")
    return names, declared


def sigma_column(table: Table, name: str, is_only_metric: bool) -> str | None:
    """The column that gives the noise of one evaluation, in a table of means."""
    words = ("sigma", "σ", "sd", "std", "stdev", "stddev")
    forms = [form for word in words for form in (f"{name}_{word}", f"{name} {word}", f"{word}_{name}")]
    return next((table.find(form) for form in [*forms, *words * is_only_metric] if form in table), None)


def is_numeric(table: Table, column: str, whole: bool = False) -> bool:
    try:
        values = table.numbers(column, allow_empty=not whole, counts=whole)
    except InputError:
        return False
    return not whole or are_counts(values)


def are_counts(values: np.ndarray) -> bool:
    return not ((values < 0).any() or (values % 1 > 0).any())
