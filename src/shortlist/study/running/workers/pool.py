"""Workers of a `concurrent.futures` executor, which stays the caller's to shut down."""

import os
import pickle
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from typing import Any

from shortlist.errors import InputError
from shortlist.study.running.workers.base import Workers
from shortlist.study.running.workers.task import Evaluate, attempt, attempt_elsewhere, describe_error
from shortlist.study.tickets import Ticket


class Pool(Workers):
    def __init__(self, evaluate: Evaluate, count: int | None, executor: Any) -> None:
        super().__init__(evaluate, count or getattr(executor, "_max_workers", None) or os.cpu_count() or 1)
        if isinstance(executor, ProcessPoolExecutor):
            check_portable(evaluate, pickle.dumps)
        self._executor = executor
        self._futures: set[Future] = set()

    def start(self, ticket: Ticket) -> None:
        future = self._executor.submit(_attempt, self.evaluate, ticket, os.getpid())
        self._futures.add(future)
        future.add_done_callback(self._futures.discard)
        future.add_done_callback(partial(self._report, ticket))

    def close(self) -> None:
        for future in list(self._futures):
            future.cancel()


def check_portable(evaluate: Evaluate, dumps: Callable[[Any], Any]) -> None:
    """Refuses before any ticket is issued, since each would be lost."""
    try:
        dumps(evaluate)
    except Exception as error:
        raise InputError(
            f"The evaluator cannot be sent to other processes ({describe_error(error)}). "
            "Define it at the top level of a module."
        ) from None


def _attempt(evaluate: Evaluate, ticket: Ticket, runner_process: int) -> Any:
    if os.getpid() == runner_process:
        return attempt(evaluate, ticket)
    if threading.current_thread() is threading.main_thread():
        # Ctrl-C reaches every process of the terminal. The first must let paid evaluations finish.
        signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, signal.default_int_handler))
    return attempt_elsewhere(evaluate, ticket)
