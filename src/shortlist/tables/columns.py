"""Gather the blocks of a file into columns that take little memory."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from shortlist.errors import InputError
from shortlist.tables import limits
from shortlist.tables.table import SPACES, excerpt, tidy_label


class Columns:
    """Takes blocks whose first column is each row's position, and whose others are text."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._blocks: list[pl.DataFrame] = []
        self._positions: list[NDArray[np.integer]] = []
        self._types: dict[str, pl.DataType] = {}
        self._rows = 0

    def add(self, block: pl.DataFrame) -> None:
        if not block.height:
            return
        positions, *cells = block
        for column in cells:
            if column.name not in self._types:
                self._types[column.name] = _compact_type(column)
        self._rows += block.height
        limits.check_shape(self._source, self._rows, len(self._types))
        self._positions.append(positions.to_numpy())
        self._blocks.append(pl.DataFrame([blank_as_null(column).cast(self._types[column.name]) for column in cells]))

    def finish(self) -> tuple[pl.DataFrame, NDArray[np.integer]]:
        if not self._rows:
            raise InputError(f"{self._source} has no rows of data.")
        return pl.concat(self._blocks, how="diagonal", rechunk=False), np.concatenate(self._positions)


def blank_as_null(text: pl.Series) -> pl.Series:
    blank = text.str.strip_chars_start(SPACES) == ""
    return text.set(blank, None) if blank.any() else text


def column_names(place: str, headings: dict[int, str]) -> list[str]:
    """Tidy and distinct names, from the headings by column number."""
    numbers: dict[str, int] = {}
    for number, heading in headings.items():
        name = tidy_label(heading) or f"column {number}"
        if name in numbers:
            raise InputError(
                f"{place}: columns {numbers[name]} and {number} are both named {excerpt(name)}. Rename one."
            )
        numbers[name] = number
    return list(numbers)


def _compact_type(text: pl.Series) -> pl.DataType:
    """Text that repeats is stored once, with a code for each row."""
    repeats = 2 * text.n_unique() < len(text)
    return pl.Categorical(pl.Categories.random()) if repeats else pl.String()
