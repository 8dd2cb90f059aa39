"""Study files: a study's definition, its evaluator and its budget, in TOML."""

from shortlist.studyfile.reading import StudyFile

__all__ = ["StudyFile"]
