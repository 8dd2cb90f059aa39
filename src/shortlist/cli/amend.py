"""`shortlist amend`: go on from a study's results, with a looser declaration or a corrected result."""

import re
from typing import Annotated

import typer

from shortlist.cli.output import Json, remark, show
from shortlist.cli.study_options import Name, Storage, Target, parsed_result
from shortlist.errors import InputError


def amend(
    target: Target,
    ticket: Annotated[
        list[int] | None, typer.Option(metavar="ID", help="A ticket to correct. May be repeated.")
    ] = None,
    result: Annotated[list[str] | None, typer.Option(metavar="JSON", help="Its true result.")] = None,
    storage: Storage = None,
    name: Name = None,
    as_json: Json = False,
) -> None:
    """Correct a result, or loosen a range or a sigma.

    The looser one is read from the study file. Every ticket and result goes on in a new study, NAME~2, which later
    commands on the file use. The old one stays in the store. Stop any run of it first.

    \b
    Examples:
      shortlist amend study.toml
      shortlist amend study.toml --ticket 17 --result '{"z": 1.53}'
    """
    from shortlist.study.journal.definition import check_same
    from shortlist.studyfile.stores import find_home, numbered_name

    tickets, results = ticket or [], result or []
    if len(tickets) != len(results):
        raise InputError("Give one --result for each --ticket.")
    corrections = dict(zip(tickets, map(parsed_result, results), strict=True))
    home = find_home(target, storage, name)
    with home.open() as old:
        metrics = home.file.problem.metrics if home.file else {}
        if home.file:
            known = {metric: kind for metric, kind in metrics.items() if metric in old.problem.metrics}
            check_same(
                old.problem.with_metrics(known),
                home.file.problem,
                "Only ranges and sigmas can be amended, and the study",
            )
        new_name = numbered_name(home.storage, re.sub(r"~[0-9]+$", "", str(old.name)), fresh=True)
        with old.amend(metrics, corrections, name=new_name) as study:
            remark(f"The study goes on as {study.name!r}, and {old.name!r} stays as it was.")
            show(study.answer(), as_json)
