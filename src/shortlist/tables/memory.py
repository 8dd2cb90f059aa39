"""Tables from Python data: a data frame, a mapping of columns, or a list of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from shortlist.errors import InputError
from shortlist.tables.columns import blank_as_null, by_name
from shortlist.tables.objects import table_from_objects
from shortlist.tables.table import Table
from shortlist.tables.writing import as_series

_SOURCE = "the table"


def table_from_python(data: Any) -> Table:
    """None and NaN are empty cells. Messages count rows from 0, as Python does."""
    if hasattr(data, "columns"):
        data = {name: np.asarray(data[name]) for name in data.columns}
    if not isinstance(data, Iterable):
        raise InputError(f"A table is a path, a data frame, a mapping of columns or a list of rows, not {data!r:.60}.")
    if not isinstance(data, Mapping):
        return table_from_objects(_SOURCE, enumerate(data), _place)
    if any(isinstance(cells, str) or not hasattr(cells, "__len__") for cells in data.values()):
        raise InputError("Each column of a table must be a list of cells.")
    lengths = {len(cells) for cells in data.values()}
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("A table needs at least one row, and columns of equal length.")
    columns = ((number, str(name), _cells(cells)) for number, (name, cells) in enumerate(data.items(), 1))
    return Table(_SOURCE, by_name(_SOURCE, columns), np.arange(lengths.pop()), _place)


def _cells(values: Any) -> pl.Series:
    cells = as_series(values)
    return blank_as_null(cells) if cells.dtype == pl.String else cells


def _place(row: int) -> str:
    return f"{_SOURCE}, row {row}"
