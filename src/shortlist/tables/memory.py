"""Tables from Python data: a data frame, a mapping of columns, or a list of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl

from shortlist.errors import InputError
from shortlist.tables.columns import blank_as_null, column_names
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
    names = column_names(_SOURCE, dict(enumerate(map(str, data), 1)))
    columns = [as_series(cells).alias(name) for name, cells in zip(names, data.values(), strict=True)]
    frame = pl.DataFrame([blank_as_null(cells) if cells.dtype == pl.String else cells for cells in columns])
    return Table(_SOURCE, frame, np.arange(frame.height), _place)


def _place(row: int) -> str:
    return f"{_SOURCE}, row {row}"
