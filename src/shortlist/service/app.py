"""Puts the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from shortlist.errors import ShortlistError
from shortlist.service.access import TOKEN_VARIABLE, Access
from shortlist.service.api import add_api
from shortlist.service.dashboard import add_dashboard, show_error
from shortlist.service.guard import Guard
from shortlist.service.reader import Reader
from shortlist.service.writer import Writer
from shortlist.storage.address import Storage
from shortlist.storage.database import Database


def create_app(storage: Storage, access: Access) -> FastAPI:
    Database(storage, create=True).close()
    writer, reader = Writer(storage), Reader(storage)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        reader.draw_ahead()
        yield
        reader.close()
        writer.close()

    app = FastAPI(
        title="shortlist",
        version="1",
        summary="Ask what to evaluate next, tell the results, and read what is proven.",
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # These two pages would load scripts from other sites.
        docs_url=None,
        redoc_url=None,
        exception_handlers=dict.fromkeys((ShortlistError, HTTPException, RequestValidationError), show_error),
    )
    add_api(app.router, storage, writer, reader)
    add_dashboard(app.router, storage, reader)
    app.add_middleware(Guard, access=access)
    if access.origins:
        # Outside the guard, because a browser's preflight request carries no token.
        allowed = {"allow_methods": ["GET", "POST"], "allow_headers": ["Authorization"]}
        app.add_middleware(CORSMiddleware, allow_origins=access.origins, **allowed)  # type: ignore[arg-type]
    _describe_token(app)
    return app


def _describe_token(app: FastAPI) -> None:
    description = app.openapi()  # FastAPI keeps this dictionary and serves it.
    token = {"type": "http", "scheme": "bearer", "description": f"Needed if the service has {TOKEN_VARIABLE} set."}
    description["components"]["securitySchemes"] = {"token": token}
    description["security"] = [{"token": []}, {}]
