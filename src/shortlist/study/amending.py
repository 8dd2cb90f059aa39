"""Folds a study's log afresh, under looser declarations or with corrected results."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from shortlist.errors import InputError, OutOfRange, suggest
from shortlist.phrases import counted, listed
from shortlist.question.metrics import Bounded, Metric, SubGaussian
from shortlist.question.problem import Problem
from shortlist.question.results import ResultReader, Values
from shortlist.study.desk import out_of_range_key
from shortlist.study.journal.memory import Journal
from shortlist.study.settings import Settings
from shortlist.study.tickets import AMENDED, FILLED, NO_TICKET, RETRIED, TOLD, Event


def amended(journal: Journal, metrics: Mapping[str, Metric], results: Mapping[int, Any]) -> Journal:
    """The journal that is to take this one's place, in memory."""
    old = journal.problem
    if not old.proves_from_totals:
        raise InputError(f"A study with the method {old.method!r} cannot be amended: its proof rests on its schedule.")
    problem = old.with_metrics(metrics)
    loosened = [name for name in metrics if _is_loosened(name, old, problem.metrics[name])]
    logged = list(journal.events())
    corrected = _corrections(logged, problem, results)
    if not loosened and not corrected:
        raise InputError("There is nothing to amend: no range, sigma or result differs from the study's.")

    changes = [f"the declaration of {listed(loosened)} was loosened"] * bool(loosened)
    changes += [f"the result of ticket {listed([str(each) for each in corrected])} was corrected"] * bool(corrected)
    note = f"Amended after {counted(journal.ledger.evaluations, 'evaluation')}: {', and '.join(changes)}."
    events = [
        event._replace(values=corrected[event.ticket]) if event.ticket in corrected and event.values else event
        for event in logged
    ]
    new = Journal(problem, Settings(problem, **json.loads(journal.settings.to_json())), journal.order)
    new.record_all([*events, Event(AMENDED, NO_TICKET, 0, cause=note, time=journal.now())], journal.notes())
    new.record_all(_now_in_range(new, journal.now()))
    return new


def _now_in_range(journal: Journal, now: float) -> Iterator[Event]:
    """The results that a run paid for and had to count as lost."""
    for ticket, slot in journal.ledger.lost.items():
        if kept := journal.recall(out_of_range_key(ticket)):
            with suppress(OutOfRange):
                values = journal.reader.read(dict(zip(journal.problem.metrics, json.loads(kept), strict=True)), "")
                yield Event(TOLD, ticket, slot.candidate, values, None, slot.draw, now)


def _is_loosened(name: str, problem: Problem, new: Metric) -> bool:
    if name not in problem.metrics:
        raise InputError(f"Unknown metric {name!r}. {suggest(name, problem.metrics)}")
    match problem.metrics[name], new:
        case old, _ if old == new:
            return False
        case Bounded(clip=True), _:
            cause = "its results were stored clipped"
        case Bounded(low, high), Bounded() if new.low <= low and high <= new.high:
            return True
        case SubGaussian(sigma), SubGaussian() if sigma <= new.sigma:
            return True
        case _:
            cause = "a promise that is tightened or exchanged after seeing the results proves nothing"
    raise InputError(
        f"{name!r} cannot be amended from {problem.metrics[name]} to {new}, because {cause}. "
        "A range may widen or start to clip, and a sigma may grow."
    )


def _corrections(logged: list[Event], problem: Problem, results: Mapping[int, Any]) -> dict[int, Values]:
    """The values that `on_error` recorded for a failure may be corrected too."""
    counted_as: dict[int, Event] = {}
    for event in logged:
        if event.ticket in results and event.kind in (TOLD, FILLED, RETRIED):
            counted_as.setdefault(event.ticket, event)
    reader, corrected = ResultReader(problem.metrics), {}
    for ticket, result in results.items():
        if (first := counted_as.get(ticket)) is None:
            raise InputError(f"Ticket {ticket} has no result to correct. Tell it one.")
        if first.kind == RETRIED:
            raise InputError(f"Ticket {ticket} failed and was retried, so it has no result that counts.")
        if (values := reader.read(result, problem.candidates[first.candidate])) != first.values:
            corrected[ticket] = values
    return corrected
