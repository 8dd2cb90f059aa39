"""Carries a study's log over to a new study, with looser declarations or corrected results. The old one stays."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from shortlist.errors import InputError, suggest
from shortlist.phrases import listed
from shortlist.question.metrics import Bounded, Metric, SubGaussian
from shortlist.question.problem import Problem
from shortlist.question.results import ResultReader, Values
from shortlist.study.journal.memory import Journal
from shortlist.study.settings import Settings
from shortlist.study.tickets import TOLD

_LINEAGE = "lineage"


class Lineage(NamedTuple):
    names: list[str]  # Of the stored studies that this one was amended from.
    notes: list[str]


def lineage(journal: Journal) -> Lineage:
    return Lineage(*json.loads(journal.recall(_LINEAGE) or "[[], []]"))


def amended(journal: Journal, metrics: Mapping[str, Metric], results: Mapping[int, Any]) -> Journal:
    """The new study's journal, in memory."""
    old = journal.problem
    if not old.proves_from_totals:
        raise InputError(f"A study with the method {old.method!r} cannot be amended: its proof rests on its schedule.")
    problem = old.with_metrics(metrics)
    loosened = [name for name in metrics if _is_loosened(name, old, problem.metrics[name])]
    corrected = _corrections(journal, problem, results)
    if not loosened and not corrected:
        raise InputError("There is nothing to amend: no range, sigma or result differs from the study's.")

    new = Journal(problem, Settings(problem, **json.loads(journal.settings.to_json())), journal.order)
    events = (
        event._replace(values=corrected.get(event.ticket, event.values)) if event.kind == TOLD else event
        for event in journal.events()
    )
    changes = [f"the declaration of {listed(loosened)} was loosened"] * bool(loosened)
    changes += [f"the result of ticket {listed([str(each) for each in corrected])} was corrected"] * bool(corrected)
    names, notes = lineage(journal)
    note = f"Amended after {journal.ledger.evaluations:,} evaluations: {', and '.join(changes)}."
    history = Lineage([*names, *filter(None, [journal.name])], [*notes, note])
    new.record_all(events, journal.notes() | {_LINEAGE: json.dumps(history).encode()})
    return new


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


def _corrections(journal: Journal, problem: Problem, results: Mapping[int, Any]) -> dict[int, Values]:
    reader, corrected = ResultReader(problem.metrics), {}
    for ticket, result in results.items():
        last = None if ticket in journal.ledger.open else journal.latest(ticket)
        if last is None or last.kind != TOLD:
            raise InputError(f"Ticket {ticket} has no result to correct. Tell it one.")
        if (values := reader.read(result, problem.candidates[last.candidate])) != last.values:
            corrected[ticket] = values
    return corrected
