"""How every command hands over an answer."""

import json
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console

if TYPE_CHECKING:
    from shortlist.answer.answer import Answer

Json = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def print_json(data: Any) -> None:
    print(json.dumps(data, allow_nan=False))


def show(answer: "Answer", as_json: bool) -> None:
    if as_json:
        print_json(answer.to_dict())
    else:
        Console().print(answer)
