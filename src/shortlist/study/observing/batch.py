"""Reads a batch from pairs of a candidate and its result, or from a table."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, NamedTuple

from shortlist.errors import InputError, suggest
from shortlist.question.checks import MAX_BATCH
from shortlist.question.problem import Problem
from shortlist.question.results import ResultReader
from shortlist.study.journal.ledger import Row


class Batch(NamedTuple):
    rows: list[Row]  # In the order given.
    ids: list[str] | None
    place: Callable[[int], str]


class Columns(NamedTuple):
    """What the user says of a table."""

    candidate: str | None
    id: str | None
    all_new: bool
    sheet: str | None


def read_batch(problem: Problem, results: Any, given: Columns) -> Batch:
    if problem.items:
        raise InputError(
            "A study on shared items cannot observe: its proofs need the items in its own random order. "
            "Tell each ticket the result that you have for its item, or use `shortlist analyze --item`."
        )
    if not problem.proves_from_totals:
        raise InputError(f"The method {problem.method!r} must assign its own evaluations. Observe with 'default'.")
    is_table = isinstance(results, str | os.PathLike | Mapping) or hasattr(results, "columns")
    if not is_table:
        if not isinstance(results, Iterable):
            raise InputError(f"A batch is a table, or pairs of a candidate and its result, not {results!r:.60}.")
        results = list(islice(results, MAX_BATCH + 1))
        _check_size(len(results))
        is_table = bool(results) and isinstance(results[0], Mapping)
    if is_table:
        return _from_table(problem, results, given)
    if results and (given.candidate or given.id):
        raise InputError("candidate and id name columns, so they need a table, not pairs.")
    return Batch(_checked(problem, results, _numbered), None, _numbered)


def _numbered(row: int) -> str:
    return f"Row {row + 1:,} of the batch"


def _check_size(rows: int) -> None:
    if rows > MAX_BATCH:
        raise InputError(f"A batch may have at most {MAX_BATCH:,} rows. Split it by time, never by result.")


def _from_table(problem: Problem, source: Any, given: Columns) -> Batch:
    """A row with no metric is a lost evaluation."""
    from shortlist.tables import as_table, tidy_label

    if (given.id is None) != bool(given.all_new):
        raise InputError(
            "Exports often repeat earlier rows, and counting those twice would fake a proof. Either name a column "
            "that tells the rows apart (--id, or id=), or else promise that they are all new (--all-new, or all_new=)."
        )
    table = as_table(source, given.sheet)
    _check_size(len(table))
    known = {tidy_label(name): name for name in problem.candidates}
    names, codes = table.labels(str(given.candidate or "candidate"))
    columns = [table.numbers(metric, allow_empty=True).tolist() for metric in problem.metrics]
    pairs = (
        (known.get(names[code], names[code]), _result(problem, values))
        for code, values in zip(codes.tolist(), zip(*columns, strict=True), strict=True)
    )
    rows = _checked(problem, pairs, table.place)
    if given.id is None:
        return Batch(rows, None, table.place)
    ids, codes = table.labels(str(given.id))
    return Batch(rows, [ids[code] for code in codes.tolist()], table.place)


def _result(problem: Problem, values: Iterable[float]) -> dict[str, float] | None:
    return {name: value for name, value in zip(problem.metrics, values, strict=True) if not math.isnan(value)} or None


def _checked(problem: Problem, pairs: Iterable[Any], place: Callable[[int], str]) -> list[Row]:
    positions = {name: position for position, name in enumerate(problem.candidates)}
    reader, rows = ResultReader(problem.metrics), []
    for number, pair in enumerate(pairs):
        try:
            rows.append(_row(problem, positions, reader, pair))
        except InputError as error:
            raise type(error)(f"{place(number)}: {error}") from None
    return rows


def _row(problem: Problem, positions: dict[str, int], reader: ResultReader, pair: Any) -> Row:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputError(f"{pair!r:.80} is not a candidate and its result.")
    name, result = pair
    if not isinstance(name, str) or name not in positions:
        raise InputError(f"Unknown candidate {name!r:.80}. {suggest(str(name), positions)}")
    if result is None and not problem.has_worst_case:
        raise InputError(f"The result for {name!r} is missing, and a sub-Gaussian metric has no worst value for it.")
    return positions[name], None if result is None else reader.read(result, name)
