"""Workers inside this process."""

import asyncio
import contextvars
import threading
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any

from shortlist.study.running.workers.base import Workers
from shortlist.study.running.workers.task import Evaluate, attempt, attempt_async
from shortlist.study.tickets import Ticket

_CLEAN_UP_SECONDS = 2


class ThisThread(Workers):
    """The caller's own thread, where debuggers and objects tied to a thread work as usual."""

    _evaluating = False

    def start(self, ticket: Ticket) -> None:
        try:
            self._evaluating = True
            self.outcomes.put((ticket, attempt(self.evaluate, ticket)))
        finally:
            self._evaluating = False

    def break_off(self) -> None:
        if self._evaluating:
            self._evaluating = False
            raise KeyboardInterrupt


class Threads(Workers):
    """Daemon threads: those of a ThreadPoolExecutor would let a hung evaluator keep the process alive."""

    def __init__(self, evaluate: Evaluate, count: int, loop: asyncio.AbstractEventLoop | None) -> None:
        super().__init__(evaluate, count)
        self._loop = loop
        self._tickets: SimpleQueue[Ticket | None] = SimpleQueue()
        self._threads = 0

    def start(self, ticket: Ticket) -> None:
        if self._threads < self.count:
            context = contextvars.copy_context()
            threading.Thread(target=context.run, args=[self._work], name="shortlist-worker", daemon=True).start()
            self._threads += 1
        self._tickets.put(ticket)

    def close(self) -> None:
        for _ in range(self._threads):
            self._tickets.put(None)

    def _work(self) -> None:
        while ticket := self._tickets.get():
            self.outcomes.put((ticket, attempt(self.evaluate, ticket, self._loop)))


class Coroutines(Workers):
    """Tasks on an event loop that another thread runs."""

    def __init__(self, evaluate: Evaluate, count: int, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(evaluate, count)
        self._loop = loop
        self._tasks: set[asyncio.Task] = set()

    def start(self, ticket: Ticket) -> None:
        future = asyncio.run_coroutine_threadsafe(self._attempt(ticket), self._loop)
        future.add_done_callback(partial(self._report, ticket))

    def close(self) -> None:
        if self._loop.is_running():
            with suppress(RuntimeError):
                wait([asyncio.run_coroutine_threadsafe(self._cancel(), self._loop)], _CLEAN_UP_SECONDS)

    async def _attempt(self, ticket: Ticket) -> Any:
        if task := asyncio.current_task():
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        return await attempt_async(self.evaluate, ticket)

    async def _cancel(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
