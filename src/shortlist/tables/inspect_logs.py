"""The logs that Inspect writes: .eval archives and .json documents, alone or in a folder."""

import codecs
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shortlist.errors import InputError
from shortlist.tables import archives
from shortlist.tables.objects import cell_text, parse_document, read_document
from shortlist.tables.results import Result, distinct_names, expecting, one_line, results_table
from shortlist.tables.table import Table

# Correct, incorrect, partly correct and no answer, as Inspect's own metrics count them.
_GRADES = {"C": 1, "I": 0, "P": 0.5, "N": 0}


@dataclass
class _Log:
    """The little that is kept of a log, since transcripts can be huge."""

    task: str
    model: str
    settings: dict[str, str]
    questions: dict[str, str]
    results: dict[object, Result]
    notes: list[str]


def is_inspect(document: Any) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict)


def read_inspect(path: Path, document: dict[str, Any]) -> Table:
    return _joined(path, [_log(path, document)])


def read_inspect_folder(folder: Path) -> Table:
    logs = []
    # Names start with the time, so the logs come in the order they were made.
    for path in sorted(folder.iterdir()):
        suffix = path.suffix.lower()
        if suffix in (".eval", ".json") and path.is_file() and not path.name.startswith("."):
            document = read_archive(path) if suffix == ".eval" else read_document(path)
            if is_inspect(document):
                logs.append(_log(path, document))
    if not logs:
        raise InputError(f"{folder} is a folder with no Inspect logs in it. Name a file instead.")
    return _joined(folder, logs)


def read_archive(path: Path) -> dict[str, Any]:
    """An .eval archive, as the document that a .json log would hold."""
    try:
        with archives.zipfile.ZipFile(path) as archive, expecting("Inspect log", path):
            names = dict.fromkeys(archive.namelist())
            # A run that was killed has only its journal.
            header = "header.json" if "header.json" in names else "_journal/start.json"
            summaries = [name for name in names if name == "summaries.json"] or [
                name for name in names if name.startswith("_journal/summaries/")
            ]
            if header not in names:
                raise KeyError("header.json")
            archives.check_size(archive, [header, *summaries], path)

            def part(name: str) -> Any:
                return parse_document(codecs.iterdecode(archives.unpacked(archive, name), "utf-8"), f"{path}, {name}")

            return part(header) | {"samples": [sample for name in summaries for sample in part(name)]}
    except archives.DAMAGE as error:
        raise InputError(f"{path} cannot be read as an Inspect log: {error}.") from None


def _log(path: Path, document: dict[str, Any]) -> _Log:
    with expecting("Inspect log", path):
        run, status = document["eval"], document.get("status", "started")
        log = _Log(str(run["task"]), str(run["model"]), _settings(document), {}, {}, [])
        if status != "success":
            log.notes.append(f"{path}: the run did not finish (its status is {status!r}), so samples may be missing.")
        for sample in document.get("samples") or []:
            item, epoch = str(sample["id"]), sample["epoch"]
            log.questions[item] = _question(sample)
            identity = sample.get("uuid") or (run["task_id"], item, epoch)
            log.results[identity] = _result(f"{path}, sample {item!r}, epoch {epoch}", sample)
    return log


def _settings(document: dict[str, Any]) -> dict[str, str]:
    """All that can make two runs of one model different candidates."""
    run, plan = document["eval"], document.get("plan") or {}
    settings = {"solver": run.get("solver"), "task_version": run.get("task_version")}
    for group in ("model_generate_config", "model_args", "solver_args", "task_args"):
        settings |= run.get(group) or {}
    settings |= plan.get("config") or {}
    settings["plan"] = [[step["solver"], step.get("params")] for step in plan.get("steps") or []]
    # These change how fast a run goes, and not what the model answers.
    for name in ("max_connections", "max_retries", "timeout"):
        settings.pop(name, None)
    return {name: cell_text(value) for name, value in settings.items()}


def _question(sample: dict[str, Any]) -> str:
    given = sample["input"]
    content = given if isinstance(given, str) else given[-1]["content"] if given else ""
    # Summaries cut long texts short, so only the start can be compared.
    return one_line(content if isinstance(content, str) else json.dumps(content), 500)


def _result(place: str, sample: dict[str, Any]) -> Result:
    scores: dict[str, object] = {}
    for scorer, score in (sample.get("scores") or {}).items():
        value = score["value"]
        parts = {f"{scorer}.{key}": each for key, each in value.items()} if isinstance(value, dict) else None
        scores |= {name: _score(each) for name, each in (parts or {scorer: value}).items()}

    error = sample.get("error")
    if error:
        error = one_line(error["message"] if isinstance(error, dict) else error, 200) or "error"
    elif all(score is None for score in scores.values()):
        error = "not scored"

    def used(field: str) -> float | None:
        amounts = [usage.get(field) for usage in (sample.get("model_usage") or {}).values()]
        return sum(amounts) if amounts and None not in amounts else None

    measures = {
        "cost": used("total_cost"),
        "tokens": used("total_tokens"),
        "total_time": sample.get("total_time"),
        "working_time": sample.get("working_time"),
    }
    labels = {"candidate": None, "item": str(sample["id"]), "epoch": sample["epoch"]}
    return Result(place, labels, scores, measures, error)


def _score(value: object) -> object:
    if isinstance(value, str):
        return _GRADES.get(value, value)
    # NaN is how a scorer says that it could not score.
    return None if isinstance(value, float) and math.isnan(value) else value


def _joined(source: Path, logs: list[_Log]) -> Table:
    several_tasks = len({log.task for log in logs}) > 1
    tasks_compete = several_tasks and _ask_the_same(logs)
    results: dict[object, Result] = {}
    for log, candidate in zip(logs, _candidates(logs, tasks_compete), strict=True):
        for result in log.results.values():
            result.labels["candidate"] = candidate
            if several_tasks and not tasks_compete:
                result.labels["item"] = f"{log.task}/{result.labels['item']}"
        # A retried run copies the finished samples of the first, and those count once.
        results |= log.results
    return results_table(str(source), list(results.values()), [note for log in logs for note in log.notes])


def _ask_the_same(logs: list[_Log]) -> bool:
    """Whether the tasks are ways to answer one set of samples, rather than different sets."""
    questions: dict[str, str] = {}
    tasks: dict[str, set[str]] = {}
    for log in logs:
        for item, question in log.questions.items():
            if questions.setdefault(item, question) != question:
                return False
            tasks.setdefault(item, set()).add(log.task)
    return any(len(sharing) > 1 for sharing in tasks.values())


def _candidates(logs: list[_Log], tasks_compete: bool) -> list[str]:
    """Each log's model, with the settings that differ among that model's runs of the task."""
    keys, wanted = [], {}
    for log in logs:
        rivals = [other.settings for other in logs if (other.model, other.task) == (log.model, log.task)]
        differing = {
            name: value
            for name, value in sorted(log.settings.items())
            if any(rival.get(name) != value for rival in rivals)
        }
        base = f"{log.model} / {log.task}" if tasks_compete else log.model
        shown = ", ".join(f"{name}={one_line(value, 30)}" for name, value in differing.items() if name != "plan")
        keys.append((base, tuple(differing.items())))
        wanted[keys[-1]] = f"{base} ({shown})" if shown else base
    names = distinct_names(wanted)
    return [names[key] for key in keys]
