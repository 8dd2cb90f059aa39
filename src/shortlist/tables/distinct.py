"""Work on each distinct cell once, however many rows repeat it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

_BLOCK = 1 << 15


def distinct_cells(cells: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """The distinct cells in order of first appearance, and each row's index among them."""
    coded = cells if cells.dtype == pl.Categorical else cells.cast(pl.String).cast(coded_text())
    # Polars numbers the categories in no set order. Key 0 is for the empty cell.
    keys = (coded.to_physical() + 1).fill_null(0).to_numpy()
    first_row = np.full(int(keys.max(initial=0)) + 1, len(keys), dtype=np.uint32)
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK]
        np.minimum.at(first_row, block, np.arange(start, start + len(block), dtype=np.uint32))
    rows = np.sort(first_row[first_row < len(keys)])
    code_of_key = np.zeros(len(first_row), dtype=np.int32)
    code_of_key[keys[rows]] = np.arange(len(rows))
    return cells.gather(rows), code_of_key[keys]


def coded_text() -> pl.DataType:
    """A type that stores each distinct text once, and shares its codes with no other column."""
    return pl.Categorical(pl.Categories.random())
