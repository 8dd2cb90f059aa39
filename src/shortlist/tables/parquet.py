"""Parquet. Its numbers are numbers already, and stay so."""

from pathlib import Path

import numpy as np
import polars as pl

from shortlist.errors import InputError
from shortlist.tables import limits
from shortlist.tables.columns import blank_as_null, by_name
from shortlist.tables.objects import cell_text
from shortlist.tables.table import Table


def read_parquet(path: Path) -> Table:
    # Given an open file, Polars cannot take the name for a pattern or an address.
    with path.open("rb") as file:
        try:
            scan = pl.scan_parquet(file)
            limits.check_shape(str(path), scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
            columns = [leaf for column in scan.collect() for leaf in _leaves(column.name, column)]
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(f"{path} cannot be read as Parquet: {str(error).splitlines()[0]}.") from None
    if not columns or not (height := len(columns[0][1])):
        raise InputError(f"{path} has no rows of data.")
    named = by_name(str(path), ((number, *column) for number, column in enumerate(columns, 1)))
    return Table(str(path), named, np.arange(1, height + 1, dtype=np.uint32), lambda row: f"{path}, row {row}")


def _leaves(name: str, column: pl.Series) -> list[tuple[str, pl.Series]]:
    """The column as numbers or text, or a column for each field of a struct."""
    column, kind = column.alias("cells"), column.dtype
    if kind == pl.Struct:
        return [leaf for part in column.struct.unnest() for leaf in _leaves(f"{name}.{part.name}", part)]
    if kind == pl.Float32:
        # Widening alone would turn 0.1 into 0.10000000149, which is outside a range that ends at 0.1.
        return [(name, column.cast(pl.String).cast(pl.Float64))]
    if kind.is_numeric() or kind == pl.Boolean:
        return [(name, column)]
    if kind.is_nested() or kind in (pl.Binary, pl.Duration):
        column = pl.Series(map(cell_text, column.to_list()), dtype=pl.String)
    return [(name, blank_as_null(column.cast(pl.String)))]
