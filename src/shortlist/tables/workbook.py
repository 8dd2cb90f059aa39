"""Excel workbooks. Cells are streamed, so one stray cell far from the table costs no memory."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, Any

import polars as pl

from shortlist.errors import InputError, suggest
from shortlist.tables import limits
from shortlist.tables.grid import JOINT, SAMPLE_ROWS, joined_block, table_from_grid
from shortlist.tables.table import Table

_BLOCK_ROWS = 10_000
# How a workbook stores a control character, or the underscore of text that looks like one.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_")


def read_workbook(path: Path, sheet: str | None = None) -> Table:
    import openpyxl

    with path.open("rb") as file, warnings.catch_warnings():
        # They are about styles and extensions, which hold no data.
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            unpacked = sum(part.file_size for part in zipfile.ZipFile(file).infolist())
            limits.check_bytes(f"Unpacked, {path}", unpacked, limits.DOCUMENT_BYTES)
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            return _read_sheet(path, {each.title: each for each in book.worksheets}, sheet)
        except InputError:
            raise
        except Exception as error:  # openpyxl has no exception of its own for a damaged file.
            raise InputError(
                f"{path} cannot be read as an xlsx workbook: it is damaged, has a password, "
                f"or is another kind of file ({error})."
            ) from None


def _read_sheet(path: Path, sheets: dict[str, Any], title: str | None) -> Table:
    others: list[str] = []
    if title is None:
        visible = [name for name, sheet in sheets.items() if sheet.sheet_state == "visible"]
        rank = {name: _likeness_to_table(path, sheets[name]) for name in visible}
        title, *others = [name for name in visible if rank[name] == max(rank.values())]
    elif title not in sheets:
        raise InputError(f"{path} has no sheet {title!r}. {suggest(title, sheets)}")
    source = f"{path}, sheet {title!r}" if len(sheets) > 1 else str(path)
    table = table_from_grid(source, "row", _blocks(_rows(path, sheets[title])), ragged_is_wrong=False)
    if others:
        table.notes.append(f"{path}: sheet {title!r} is read, and not {', '.join(map(repr, others))}.")
    return table


def _likeness_to_table(path: Path, sheet: Any) -> tuple[bool, bool]:
    """A sheet of notes has one column, or one row."""
    counts = [sum(map(bool, cells)) for _, cells in islice(_rows(path, sheet), SAMPLE_ROWS)]
    return len(counts) > 1 and max(counts) > 1, bool(counts)


def _rows(path: Path, sheet: Any) -> Iterator[tuple[int, list[str]]]:
    # Some programs declare a wrong size, which would cut rows off.
    sheet.reset_dimensions()
    cells_seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells_seen += len(values)
        if number > limits.SHEET_ROWS or cells_seen > limits.CELLS:
            raise InputError(f"{path} is past the limit of {limits.SHEET_ROWS:,} rows or {limits.CELLS:,} cells.")
        # Formatting alone can make a row as wide as the sheet.
        if any(value is not None for value in values[limits.COLUMNS :]):
            limits.check_shape(f"{path}, row {number}", 0, len(values))
        cells = [_as_text(value) for value in values[: limits.COLUMNS]]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def _blocks(rows: Iterator[tuple[int, list[str]]]) -> Iterator[pl.DataFrame]:
    while block := list(islice(rows, _BLOCK_ROWS)):
        yield joined_block([(number, JOINT.join(cells)) for number, cells in block])


def _as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), value).replace(JOINT, "")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def write_workbook(frame: pl.DataFrame, file: IO[bytes]) -> None:
    import xlsxwriter

    longest = [
        max(map(len, each.alias("").drop_nulls()), default=0) if each.dtype == pl.String else 0 for each in frame
    ]
    if frame.height >= limits.SHEET_ROWS or max(longest) > limits.SHEET_CELL_CHARACTERS:
        raise InputError(
            f"An xlsx sheet holds at most {limits.SHEET_ROWS - 1:,} rows, and "
            f"{limits.SHEET_CELL_CHARACTERS:,} characters in a cell. Write CSV or Parquet instead."
        )
    with xlsxwriter.Workbook(file, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # With the text format, a name stays text even after someone edits its cell.
        text, heading = book.add_format({"num_format": "@"}), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(frame.columns):
            width = max(len(name), longest[index], 10)
            sheet.set_column(index, index, min(width, 60) + 2)
            sheet.write_string(0, index, name, heading)
        for row, values in enumerate(frame.iter_rows(), 1):
            for index, value in enumerate(values):
                if isinstance(value, int | float):
                    sheet.write(row, index, value)
                elif value is not None:
                    sheet.write_string(row, index, str(value), text)
