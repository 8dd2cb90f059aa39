"""`shortlist report`: a stored study's answer as one HTML file."""

from pathlib import Path
from typing import Annotated

import typer

from shortlist.cli.output import keep_input, writable_report
from shortlist.cli.study_options import Target
from shortlist.views.terminal import plain


def report(
    target: Target,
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
    from shortlist.studyfile.stores import find_home

    keep_input(Path(target), output)
    with find_home(target, name=name).open(read_only=True) as study:
        answer = study.answer()
    answer.report(output, study.name)
    print(plain(answer.summary).plain)
    print(plain(f"The report is in {output}.").plain)
