"""Candidates or items that a study file takes from another file, or from the names of files."""

import glob
import itertools
from pathlib import Path

from shortlist.errors import InputError
from shortlist.question.problem import MAX_ITEMS
from shortlist.question.spec import Spec


class NamesSpec(Spec):
    file: str | None = None
    column: str | None = None
    sheet: str | None = None
    glob: str | None = None

    def read(self, folder: Path) -> tuple[list[str], list[str]]:
        """The names, and notes on what was skipped or looks odd in their file."""
        if self.glob is not None and self.model_fields_set == {"glob"}:
            return _matches(self.glob, folder), []
        if self.file is None or self.glob is not None:
            raise InputError("give a list, or a file (with its column, for a table), or a glob.")
        path = folder / self.file
        if self.column is None and path.suffix.lower() in ("", ".txt"):
            return _lines(path), []
        return _column(path, self.column, self.sheet)


def _matches(pattern: str, folder: Path) -> list[str]:
    """Sorted, and with forward slashes, so that every machine sees the same study."""
    found = list(itertools.islice(glob.iglob(pattern, root_dir=folder, recursive=True), MAX_ITEMS + 1))
    if not found:
        raise InputError(f"nothing in {folder} matches {pattern!r}.")
    return sorted({Path(name).as_posix() for name in found})


def _lines(path: Path) -> list[str]:
    from shortlist.tables import tidy_label
    from shortlist.tables.text import text_blocks

    try:
        lines = (tidy_label(line) for block in text_blocks(path) for line in block.split("\n"))
        return list(itertools.islice(filter(None, lines), MAX_ITEMS + 1))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def _column(path: Path, column: str | None, sheet: str | None) -> tuple[list[str], list[str]]:
    from shortlist.tables import read_table

    table = read_table(path, sheet=sheet)
    if column is None and len(table.columns) > 1:
        raise InputError(f"{path} has several columns. Name one of {table.columns!r:.200} as the column.")
    names, codes = table.labels(column or table.columns[0])
    if len(names) < len(codes):
        row = next(row for row, code in enumerate(codes) if code != row)
        raise InputError(f"{table.place(row)}: {names[codes[row]]!r:.80} is listed more than once.")
    return names, table.notes
