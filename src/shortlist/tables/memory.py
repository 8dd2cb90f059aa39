"""Tables from Python data: a data frame, a mapping of columns, or a list of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from shortlist.errors import InputError
from shortlist.tables.columns import as_cells, as_series, by_name, plain_value
from shortlist.tables.objects import table_from_objects
from shortlist.tables.table import Table

_SOURCE = "the table"


def table_from_python(data: Any) -> Table:
    """None and NaN are empty cells. Messages count rows from 0, as Python does."""
    if hasattr(data, "columns"):
        data = {name: np.asarray(data[name]) for name in data.columns}
    if not isinstance(data, Iterable):
        raise InputError(f"A table is a path, a data frame, a mapping of columns or a list of rows, not {data!r:.60}.")
    if not isinstance(data, Mapping):
        return table_from_objects(_SOURCE, enumerate(map(_plain_row, data)), _place)
    if any(isinstance(cells, str) or not hasattr(cells, "__len__") for cells in data.values()):
        raise InputError("Each column of a table must be a list of cells.")
    lengths = {len(cells) for cells in data.values()}
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("A table needs at least one row, and columns of equal length.")
    columns = ((number, str(name), as_cells(as_series(cells))) for number, (name, cells) in enumerate(data.items(), 1))
    return Table(_SOURCE, by_name(_SOURCE, columns), np.arange(lengths.pop()), _place)


def _plain_row(row: Any) -> Any:
    return {key: plain_value(value) for key, value in row.items()} if isinstance(row, Mapping) else row


def _place(row: int) -> str:
    return f"{_SOURCE}, row {row}"
