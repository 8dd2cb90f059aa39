"""JSON replies, and the status that each kind of error gets."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from shortlist.errors import StorageError
from shortlist.question.spec import explain


def reply(data: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(json.dumps(data, allow_nan=False), status, headers, "application/json")


def refusal(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply({"detail": detail}, status, headers)


def status_and_cause(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        faults = error.errors()
        if faults[0]["type"] == "json_invalid":
            return 400, f"The body is not JSON: {faults[0]['ctx']['error']} (at character {faults[0]['loc'][-1]})."
        return 422, explain([fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in faults], "The request")
    return 503 if isinstance(error, StorageError) else 422, str(error)


async def refuse(_: Request, error: Exception) -> Response:
    return refusal(*status_and_cause(error), getattr(error, "headers", None))
