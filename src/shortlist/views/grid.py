"""Aligned columns with one line for each row. Long text is cut in the middle, so that rows stay easy to compare."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

_GAP = 2


@dataclass(frozen=True)
class Column:
    title: str
    cells: Sequence[Text]
    right: bool = False
    least: int | None = None  # The width to which it may be cut.

    @property
    def width(self) -> int:
        return max(text.cell_len for text in [Text(self.title), *self.cells])


@dataclass(frozen=True)
class Grid:
    columns: Sequence[Column]

    def widths(self, room: int) -> list[int]:
        """Takes what does not fit from the columns that may be cut, first to last."""
        widths = [column.width for column in self.columns]
        for index, column in enumerate(self.columns):
            if column.least is not None and (excess := _total(widths) - room) > 0:
                widths[index] = min(widths[index], max(column.least, widths[index] - excess))
        return widths

    def width(self, room: int) -> int:
        """More than `room` if it does not fit."""
        return _total(self.widths(room))

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        widths = self.widths(options.max_width)
        titles = [Text(column.title, "bold") for column in self.columns]
        lines = [self._line(row, widths) for row in [titles, *zip(*(each.cells for each in self.columns), strict=True)]]
        lines.insert(1, Text(("─" if console.is_terminal else "-") * min(_total(widths), options.max_width), "dim"))
        yield from lines

    def _line(self, cells: Sequence[Text], widths: Sequence[int]) -> Text:
        parts = []
        for column, cell, width in zip(self.columns, cells, widths, strict=True):
            parts.append(_cut(cell, width))
            parts[-1].align("right" if column.right else "left", width)
        line = Text(" " * _GAP).join(parts)
        line.rstrip()
        return line


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + _GAP * (len(widths) - 1)


def _cut(text: Text, width: int) -> Text:
    kept, short = width - 1, text.copy()
    while short.cell_len > width:
        short = Text.assemble(text[: kept // 2], "…", text[len(text) - (kept - kept // 2) :], style=text.style)
        kept = min(kept - 1, len(text) - 2)
    return short
