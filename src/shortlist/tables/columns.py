"""Gather the blocks of a file into columns that take little memory."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from shortlist.errors import InputError
from shortlist.tables import limits
from shortlist.tables.distinct import coded_text
from shortlist.tables.table import SPACES, excerpt, tidy_label


class Columns:
    def __init__(self, source: str) -> None:
        self._source = source
        self._blocks: list[pl.DataFrame] = []
        self._positions: list[NDArray[np.integer]] = []
        self._types: dict[str, pl.DataType] = {}
        self._rows = 0

    def add(self, positions: pl.Series, text: Iterable[pl.Series]) -> None:
        """Add some rows. A column that they lack is empty there."""
        if not len(positions):
            return
        self._rows += len(positions)
        compact = []
        for column in text:
            if column.name not in self._types:
                self._types[column.name] = _compact_type(column)
            limits.check_shape(self._source, self._rows, len(self._types))
            # Adding "" copies the cells, which would otherwise keep the text of the whole block alive.
            compact.append(blank_as_null(column + "").cast(self._types[column.name]))
        self._positions.append(positions.to_numpy())
        self._blocks.append(pl.DataFrame(compact))

    def finish(self) -> tuple[pl.DataFrame, NDArray[np.integer]]:
        if not self._rows:
            raise InputError(f"{self._source} has no rows of data.")
        return pl.concat(self._blocks, how="diagonal", rechunk=False), np.concatenate(self._positions)


def blank_as_null(text: pl.Series) -> pl.Series:
    blank = text.str.strip_chars_start(SPACES) == ""
    return text.set(blank, None) if blank.any() else text


def by_name(place: str, columns: Iterable[tuple[int, str, pl.Series]]) -> dict[str, pl.Series]:
    """Columns under tidy and distinct names, from each one's number, heading and cells."""
    named: dict[str, pl.Series] = {}
    numbers: dict[str, int] = {}
    for number, heading, cells in columns:
        name = tidy_label(heading) or f"column {number}"
        if name in named:
            raise InputError(
                f"{place}: columns {numbers[name]} and {number} are both named {excerpt(name)}. Rename one."
            )
        named[name], numbers[name] = cells.alias("cells"), number
    return named


def _compact_type(text: pl.Series) -> pl.DataType:
    """Text that repeats is stored once, with a code for each row."""
    repeats = text.n_unique() < 0.9 * len(text)
    return coded_text() if repeats else pl.String()
