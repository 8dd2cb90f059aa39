"""Results that were assigned elsewhere, as events. docs/proofs/observe.md says when they are evidence."""

import hashlib
from collections.abc import Iterable
from typing import Any

from shortlist.errors import InputError, suggest
from shortlist.question.checks import MAX_BATCH
from shortlist.question.problem import Problem
from shortlist.question.results import ResultReader
from shortlist.study.desk import checked_key
from shortlist.study.journal.ledger import Row
from shortlist.study.journal.memory import Journal
from shortlist.study.tickets import CLOSED, NO_TICKET, OBSERVED, Event

# These prove from the totals alone. The papers' methods rest on schedules of their own.
_METHODS = ("default", "uniform")
# Smaller batches are often the same by chance.
_SUSPICIOUS_REPEAT = 20


def read_batch(problem: Problem, pairs: Iterable[tuple[str, Any]]) -> list[Row]:
    """The rows, checked and sorted, so that the order in which they came is forgotten."""
    if problem.items:
        raise InputError(
            "A study on shared items cannot observe: its proofs need the items in its own random order. "
            "Tell each ticket the result that you have for its item, or use `shortlist analyze --item`."
        )
    if problem.method not in _METHODS:
        raise InputError(f"The method {problem.method!r} must assign its own evaluations. Observe with 'default'.")
    if isinstance(pairs, str | bytes | dict) or not isinstance(pairs, Iterable):
        raise InputError(f"A batch is a list of pairs of a candidate and its result, not {pairs!r:.60}.")
    positions = {name: position for position, name in enumerate(problem.candidates)}
    reader, rows = ResultReader(problem.metrics), []
    for number, pair in enumerate(pairs, 1):
        if number > MAX_BATCH:
            raise InputError(f"A batch may have at most {MAX_BATCH:,} rows. Split it by time, never by result.")
        try:
            rows.append(_read_row(problem, positions, reader, pair))
        except InputError as error:
            raise type(error)(f"Row {number:,} of the batch: {error}") from None
    return sorted(rows, key=lambda row: (row[0], row[1] or ()))


def _read_row(problem: Problem, positions: dict[str, int], reader: ResultReader, pair: Any) -> Row:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputError(f"{pair!r:.80} is not a candidate and its result.")
    name, result = pair
    if not isinstance(name, str) or name not in positions:
        raise InputError(f"Unknown candidate {name!r:.80}. {suggest(str(name), positions)}")
    if result is None and not problem.has_worst_case:
        raise InputError(f"The result for {name!r} is missing, and a sub-Gaussian metric has no worst value for it.")
    return positions[name], None if result is None else reader.read(result, name)


def add_batch(journal: Journal, rows: list[Row], key: str | None) -> None:
    """Records the rows, unless they have been added under this key before."""
    digest = hashlib.sha256(repr(rows).encode()).hexdigest()
    named = None if key is None else f"batch {checked_key(key)}"
    if named and (earlier := journal.recall(named)):
        if earlier != digest.encode():
            raise InputError(f"The batch {key!r} was added before with other rows. Give new rows a new key.")
        return
    if not rows:
        return
    if not named and len(rows) >= _SUSPICIOUS_REPEAT and journal.recall(f"rows {digest}"):
        raise InputError(
            "A batch with exactly these rows was added before, and counting results twice would fake a proof. "
            "If they are new results, name the batch with key=."
        )
    now = journal.now()
    added = [Event(OBSERVED, NO_TICKET, candidate, values, time=now) for candidate, values in rows]
    notes = dict.fromkeys(filter(None, (named, f"rows {digest}")), digest.encode())
    journal.record_all([*added, Event(CLOSED, NO_TICKET, 0, cause=key, time=now)], notes)
