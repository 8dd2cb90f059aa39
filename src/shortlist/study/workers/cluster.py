"""Workers of a Dask cluster.

Dask runs a task again when its worker dies. That would be a silent retry, and deaths are not random. So each task
first leaves a mark on the scheduler, and one that finds its own mark there fails instead of evaluating.
"""

import time
import uuid
from contextlib import suppress
from typing import Any

from distributed import Client, get_client
from distributed.protocol.pickle import dumps

from shortlist.errors import EvaluationError, InputError
from shortlist.study.tickets import Ticket
from shortlist.study.workers.pool import Pool, check_portable
from shortlist.study.workers.task import Evaluate, Failure, attempt_elsewhere

_RECOUNT_SECONDS = 1.0


class Cluster(Pool):
    def __init__(self, evaluate: Evaluate, count: int | None, client: Client) -> None:
        if client.asynchronous or client.status != "running":
            raise InputError("The Dask client must be connected, and not made with asynchronous=True.")
        check_portable(evaluate, dumps)
        super().__init__(evaluate, count or 1, client)
        self._client = client
        self._marks = f"shortlist-{uuid.uuid4().hex}"
        self._next_count = float("inf") if count else 0.0

    def capacity(self) -> int:
        if time.monotonic() >= self._next_count:
            self._next_count = time.monotonic() + _RECOUNT_SECONDS
            with suppress(Exception):  # A scheduler that has gone shows when the next task is submitted.
                self.count = max(1, sum(self._client.nthreads().values()))
        return self.count

    def close(self) -> None:
        if self._client.status == "running":
            super().close()
            with suppress(OSError):
                self._client.set_metadata([self._marks], {})

    def _submit(self, ticket: Ticket) -> Any:
        # Dask's own futures: those of `client.get_executor()` never end if fetching the result raises.
        return self._client.submit(_Once(self.evaluate, ticket, self._marks), pure=False, retries=0)


class _Once:
    """An object, because Dask looks inside arguments and would take a name for one of its own keys."""

    def __init__(self, evaluate: Evaluate, ticket: Ticket, marks: str) -> None:
        self.__name__ = "evaluate"
        self._evaluate, self._ticket, self._mark = evaluate, ticket, [marks, str(ticket.id)]

    def __call__(self) -> Any:
        client = get_client()
        if client.get_metadata(self._mark, default=False):
            return Failure.of(EvaluationError("its Dask worker died or left before the result was in."))
        client.set_metadata(self._mark, True)
        return attempt_elsewhere(self._evaluate, self._ticket)
