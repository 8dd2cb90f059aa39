"""Work on each distinct cell once, however many rows repeat it."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Long columns are worked through in blocks, so that only the result takes new memory.
_BLOCK = 1 << 16


def distinct_cells(cells: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """The distinct cells in order of first appearance, and each row's index among them."""
    coded = cells if is_coded(cells) else cells.cast(pl.String).cast(coded_text())
    # Polars numbers the categories in no set order. Key 0 is for the empty cell.
    keys = np.empty(len(cells), np.int32)
    for start in range(0, len(keys), _BLOCK):
        keys[start : start + _BLOCK] = (coded.slice(start, _BLOCK).to_physical() + 1).fill_null(0).to_numpy()
    first_row = np.full(int(keys.max(initial=0)) + 1, len(keys), dtype=np.uint32)
    for start in range(0, len(keys), _BLOCK):
        block = keys[start : start + _BLOCK]
        np.minimum.at(first_row, block, np.arange(start, start + len(block), dtype=np.uint32))
    rows = np.sort(first_row[first_row < len(keys)])
    code_of_key = np.zeros(len(first_row), dtype=np.int32)
    code_of_key[keys[rows]] = np.arange(len(rows))
    return cells.gather(rows), recode(keys, code_of_key)


def recode(codes: NDArray[np.int32], new_codes: NDArray[np.int32]) -> NDArray[np.int32]:
    """Replaces each code by its entry in `new_codes`, in place."""
    for start in range(0, len(codes), _BLOCK):
        codes[start : start + _BLOCK] = new_codes[codes[start : start + _BLOCK]]
    return codes


def sizes(codes: np.ndarray, count: int) -> NDArray[np.int32]:
    """How many rows have each code."""
    found = np.zeros(count, np.int32)
    for start in range(0, len(codes), _BLOCK):
        np.add.at(found, codes[start : start + _BLOCK].astype(np.intp), np.int32(1))
    return found


def coded_text() -> pl.DataType:
    """A type that stores each distinct text once, and shares its codes with no other column."""
    return pl.Categorical(pl.Categories.random())


def is_coded(cells: pl.Series) -> bool:
    # Comparing with `pl.Categorical` would match only the type that has Polars' global codes.
    return isinstance(cells.dtype, pl.Categorical)
