"""`shortlist report`: a stored study's answer as one HTML file."""

from pathlib import Path
from typing import Annotated

import typer

from shortlist.cli.output import keep_input, writable_report
from shortlist.views.terminal import plain


def report(
    storage: Annotated[str, typer.Argument(metavar="STORAGE", help="A SQLite file or a PostgreSQL URL.")],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="The study, if there are several.")] = None,
    output: Annotated[
        Path, typer.Option(metavar="FILE", callback=writable_report, help="The .html file to write.")
    ] = Path("report.html"),
) -> None:
    """Write a stored study's answer as one HTML file that works offline.

    It only reads the study, so workers may go on meanwhile.

    \b
    Example:
      shortlist report studies.db --name doses --output doses.html
    """
    from shortlist.study.study import Study

    keep_input(Path(storage), output)
    with Study.open(storage, name, read_only=True) as study:
        answer = study.answer()
    answer.report(output, study.name)
    print(plain(answer.summary).plain)
    print(plain(f"The report is in {output}.").plain)
