"""An answer in the terminal: one sentence, a table, and what else the reader must know."""

import io
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from shortlist.views import numbers

_STYLES = {"picked": "bold green", "over_limit": "red", "near_limit": "yellow", "guess": "bold"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MEASURES_SHOWN = 3


def plain(text: str, style: str = "") -> Text:
    """The user's text as text: never markup, and with no control character left for the terminal to obey."""
    return Text(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text), style=style)


def as_text(view: RenderableType) -> str:
    width = shutil.get_terminal_size(fallback=(120, 40)).columns
    console = Console(file=io.StringIO(), width=width, color_system=None, force_jupyter=False)
    with console.capture() as capture:
        console.print(view)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


def print_view(view: RenderableType) -> None:
    """In colour on a terminal, and as plain lines in a pipe or a file."""
    console = Console()
    if console.is_terminal:
        console.print(view)
    else:
        print(as_text(view))


def answer_view(answer: Mapping[str, Any]) -> RenderableType:
    parts: list[RenderableType] = [plain(answer["summary"], "bold")]
    if answer["candidates"]:
        parts += [Text(), _Candidates(answer)]
    footer = []
    if hidden := sum(answer["verdicts"].values()) - len(answer["candidates"]):
        footer.append(f"{hidden:,} more evaluated, not shown.")
    if answer["unevaluated"]:
        footer.append(f"{answer['unevaluated']:,} not evaluated.")
    lines = [*filter(None, [" ".join(footer)]), *answer["missing"], *answer["notes"]]
    return Group(*parts, *([Text(), *map(plain, lines)] if lines else []))


@dataclass
class _Candidates:
    answer: Mapping[str, Any]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        rows, picks = self.answer["candidates"], set(self.answer["picks"])
        measures = list(numbers.columns(self.answer).items())[:_MEASURES_SHOWN]
        failures = any(row["failed"] or row["lost"] for row in rows)
        # Where the table would not fit, intervals go under their means.
        gap = " " if options.max_width >= 64 + 22 * len(measures) else "\n"
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        table.add_column("candidate", overflow="fold", max_width=48)
        table.add_column("verdict", no_wrap=True)
        table.add_column("evals", justify="right", no_wrap=True)
        if failures:
            table.add_column("failed", justify="right", no_wrap=True)
        for title, _ in measures:
            table.add_column(plain(title), no_wrap=True)
        table.add_column("reason", overflow="fold")

        places = [numbers.decimals(estimates) for _, estimates in measures]
        for index, row in enumerate(rows):
            verdict = "guess" if row["verdict"] == "undecided" and row["name"] in picks else row["verdict"]
            cells = [plain(row["name"]), plain(verdict.replace("_", " "), _STYLES.get(verdict, ""))]
            cells.append(Text(f"{row['evaluations']:,}"))
            if failures:
                cells.append(Text(f"{max(row['failed'], row['lost']):,}"))
            for (_, estimates), digits in zip(measures, places, strict=True):
                mean, ends = (
                    numbers.number(estimates[index]["mean"], digits),
                    numbers.interval(estimates[index], digits),
                )
                cells.append(Text.assemble(mean, (f"{gap}{ends}" if ends else "", "dim")))
            table.add_row(*cells, plain(row["reason"]))
        yield table
