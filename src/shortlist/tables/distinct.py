"""Work on each distinct cell once, however many rows repeat it."""

import itertools

import numpy as np
import polars as pl
from numpy.typing import NDArray

# Long columns are worked through in blocks, so that only the result takes new memory.
_BLOCK = 1 << 16


def distinct_cells(cells: pl.Series) -> tuple[pl.Series, NDArray[np.int32]]:
    """The distinct cells in order of first appearance, and each row's index among them."""
    # A table of hashes stays in the processor's cache long after one of texts has left it.
    for seed in itertools.count():
        hashes = cells.hash(seed)
        rows = hashes.arg_unique()
        if len(rows) == len(cells):
            return cells, np.arange(len(cells), dtype=np.int32)
        codes = hashes.replace_strict(hashes.gather(rows), pl.int_range(len(rows), dtype=pl.Int32, eager=True))
        distinct = cells.gather(rows)
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(cells), _BLOCK))
        if all(distinct.gather(codes[block]).equals(cells[block]) for block in blocks):
            break
    return distinct, codes.to_numpy(writable=True)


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
