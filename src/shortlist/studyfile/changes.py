"""Notices edits that leave a study's definition the same and may still change what its results mean."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from shortlist.errors import InputError
from shortlist.study.study import Study
from shortlist.studyfile.reading import StudyFile

# A candidate may be a model of many gigabytes. With its size, this much tells two versions apart.
_SAMPLE_BYTES = 2**20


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


def evaluator_has_changed(file: StudyFile, study: Study) -> bool:
    """Covers its words, its program and its script. Other files named may be ones that it writes to."""
    if (spec := file.spec.evaluator) is None:
        return False
    words = spec.command.split() if isinstance(spec.command, str) else spec.command
    words = words or (spec.function or "").rsplit(":", 1)
    leading = [word for word in words if not word.startswith("-")][:2]
    scripts = [word for word in leading if not Path(word).is_absolute()]
    now = {"words": words, "files": _digests(file.folder, scripts)}
    return study.first_seen("evaluator", now) != now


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
