"""`shortlist serve`: the HTTP service and its dashboard."""

import os
from importlib.util import find_spec
from typing import Annotated

import typer

from shortlist.errors import InputError


def serve(
    storage: Annotated[str, typer.Argument(metavar="STORAGE", help="A SQLite file, new or not, or a PostgreSQL URL.")],
    port: Annotated[
        int, typer.Option("--port", metavar="PORT", min=0, max=65_535, help="0 takes any free one.")
    ] = 8000,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another name that it is reached by. Needs a token.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="A site whose pages may call it.")
    ] = None,
) -> None:
    """Serve a store's studies over HTTP, with a live dashboard.

    The dashboard is at the root, the interface under /api/studies, and its description at /openapi.json.
    If SHORTLIST_TOKEN is set, every request must bring that token.

    \b
    Example:
      shortlist serve studies.db --port 8000
    """
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("The service needs FastAPI and Uvicorn. In a clone of shortlist: pip install '.[serve]'")
    from shortlist.service.access import TOKEN_VARIABLE, Access

    access = Access(host, os.environ.get(TOKEN_VARIABLE), allow_host or (), allow_origin or ())
    from shortlist.service import server

    server.serve(storage, access, port)
