"""Notices edits that leave a study's definition the same and may still change what its results mean."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from shortlist.errors import InputError
from shortlist.study.study import Study
from shortlist.studyfile.reading import EvaluatorSpec, StudyFile

# A candidate may be a model of many gigabytes. With its size, this much tells two versions apart.
_SAMPLE_BYTES = 2**20
_CHANGED = "The evaluator has changed since the first results. If it measures differently now, use --fresh."


def check_candidate_files(file: StudyFile, study: Study) -> None:
    """An edited prompt is another candidate, and must not inherit the old one's results."""
    if not file.candidates_are_files:
        return
    now = _digests(file.folder, study.problem.candidates)
    before = study.first_seen("candidate files", now)
    if changed := [name for name in now if before.get(name, now[name]) != now[name]]:
        raise InputError(
            f"The candidate {changed[0]!r:.200} has been edited since its results were recorded. "
            "Restore it to resume, or start again with --fresh."
        )


def check_evaluator(file: StudyFile, study: Study, is_same: bool) -> list[str]:
    """Results of two evaluators must not make one proof. Returns notices for the user."""
    now = _evaluator(file)
    before = study.first_seen("evaluator", now)
    if before == now:
        return []
    has_crashed = before.pop("crashed", False)
    if not (is_same or has_crashed):
        raise InputError(f"{_CHANGED} If it measures the same, resume with --same-evaluator.")
    study.first_seen("evaluator", now, replace=True)
    return [] if is_same or before == now else [_CHANGED]


def note_crash(file: StudyFile, study: Study) -> None:
    """The next run may bring an edit that mends it."""
    study.first_seen("evaluator", _evaluator(file) | {"crashed": True}, replace=True)


def _evaluator(file: StudyFile) -> dict[str, Any]:
    """Its words, its program and its script. Other files named may be ones that it writes to."""
    spec = file.spec.evaluator or EvaluatorSpec()
    words = spec.command.split() if isinstance(spec.command, str) else spec.command
    words = words or (spec.function or "").rsplit(":", 1)
    leading = [word for word in words if not word.startswith("-")][:2]
    scripts = [word for word in leading if not Path(word).is_absolute()]
    return {"words": words, "files": _digests(file.folder, scripts)}


def _digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    digests = {}
    for name in names:
        try:
            if (path := folder / name).is_file():
                with path.open("rb") as content:
                    sample = hashlib.sha256(content.read(_SAMPLE_BYTES)).hexdigest()[:16]
                digests[name] = f"{path.stat().st_size} {sample}"
        except (OSError, ValueError):
            continue
    return digests
