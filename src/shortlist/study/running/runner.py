"""The loop behind `Study.run`: keeps the workers busy, and lets no started evaluation go uncounted."""

import asyncio
import math
import signal
import sys
import time
from concurrent.futures import Executor
from contextlib import suppress
from queue import Empty
from typing import TYPE_CHECKING

from shortlist.answer.answer import Answer
from shortlist.errors import Finished, StorageError, Waiting
from shortlist.phrases import counted
from shortlist.question import checks
from shortlist.study.running.leases import RUN_LEASE, Backlog, Heartbeat
from shortlist.study.running.outcomes import Outcomes
from shortlist.study.running.signals import ending_signals
from shortlist.study.running.workers.choice import choose_workers
from shortlist.study.running.workers.task import Evaluate, Failure
from shortlist.study.settings import DEFAULT_LEASE
from shortlist.study.tickets import Ticket

if TYPE_CHECKING:
    from shortlist.study.study import Study

_POLL_SECONDS = 0.2
_SILENT_WAIT_SECONDS = 3
_STORE_ATTEMPTS = 5
# Results behind a slow ticket prove nothing until it is in, so the run pauses when it is this far ahead of it:
# the largest of a number of tickets, a number for each open ticket, and a share of the study so far.
_LEAD, _LEAD_PER_OPEN, _LEAD_SHARE = 500, 32, 0.2


class Runner:
    def __init__(
        self,
        study: "Study",
        evaluate: Evaluate,
        budget: int,
        workers: int | None = None,
        executor: Executor | None = None,
        loop: asyncio.AbstractEventLoop | None = None,
    ) -> None:
        self.study = study
        self.budget = checks.whole(budget, "budget", at_least=0)
        self.signal: int | None = None  # The first request to stop.
        self.error: Exception | None = None
        self._workers = choose_workers(evaluate, workers, executor, loop)
        self._outcomes = Outcomes(study)
        self._running: dict[int, Ticket] = {}
        self._lease = RUN_LEASE if study.lease in (DEFAULT_LEASE, math.inf) else study.lease
        self._heartbeat = Heartbeat(self._lease, self._renew)
        self._giving_up = self._expects_others = False
        self._store_failures = 0
        self._awaited = 0, 0.0  # A ticket, and since when.
        self._said: set[str] = set()

    def run(self) -> Answer:
        """After a signal, prints the answer so far, and lets the signal do what it would have done."""
        self.work()
        if self.signal and not isinstance(self.error, StorageError):
            with suppress(OSError):
                print(self.answer(), flush=True)
            if self.signal == signal.SIGINT:
                raise KeyboardInterrupt
            signal.raise_signal(self.signal)
        elif self.error:
            raise self.error
        return self.answer()

    async def run_async(self) -> Answer:
        """Keeps the books on a thread, so that storage never holds up the loop. Cancelling acts as Ctrl-C does."""
        work = asyncio.ensure_future(asyncio.to_thread(self.work))
        cancelled = None
        while not work.done():
            try:
                await asyncio.wait([work])
            except asyncio.CancelledError as error:
                cancelled = error
                self.interrupt(signal.SIGINT)
        work.result()
        if cancelled and not isinstance(self.error, StorageError):
            print(self.answer())
            raise cancelled
        if self.error:
            raise self.error
        return self.answer()

    def answer(self) -> Answer:
        return self.study.answer(stopped="interrupted" if self.signal else "failed" if self.error else "budget")

    def work(self) -> None:
        """Evaluates until there is a reason to stop, which it leaves in `signal` or `error` if it is one of those."""
        with ending_signals(self.interrupt), self._heartbeat.beating():
            try:
                while not self._giving_up and self._step():
                    self._collect(_POLL_SECONDS)
            except KeyboardInterrupt:
                self.signal = self.signal or signal.SIGINT
            finally:
                self._wind_up()

    def interrupt(self, number: int) -> None:
        """The first call stops new evaluations. The second gives up on those still going."""
        self._giving_up, self.signal = self.signal is not None, self.signal or number
        self._workers.outcomes.put(None)
        if self._giving_up:
            self._workers.break_off()
        elif self._running:
            self._say(
                f"Stopping after {counted(len(self._running), 'open evaluation')}. "
                "Press Ctrl-C again to stop at once and count any still open as lost."
            )

    def _step(self) -> bool:
        """Saves what has come in and starts what it can, in one transaction. Returns whether to go on."""
        self._expects_others = False
        room = self._workers.capacity() - len(self._running)
        try:
            with self.study.transaction():
                self._record()
                tickets = [] if self.signal or self.error or room <= 0 else self._ask(room)
        except StorageError as error:
            self._store_failures += 1
            if self._store_failures >= _STORE_ATTEMPTS:
                self.error = error
            return bool(self._running) or self._store_failures < _STORE_ATTEMPTS
        self._store_failures = 0
        self._outcomes.unsaved.clear()
        self._start(tickets)
        return bool(self._running) or self._expects_others

    def _record(self) -> None:
        self._outcomes.record()
        self.error = self.error or self._outcomes.error
        if self._outcomes.interrupted:
            self.signal = self.signal or signal.SIGINT

    def _ask(self, room: int) -> list[Ticket]:
        self._heartbeat.beat_if_due()
        backlog = self.study.backlog()
        if backlog.behind > max(_LEAD, _LEAD_PER_OPEN * backlog.open, _LEAD_SHARE * backlog.oldest):
            if self._is_live(backlog):
                room = 0
                self._note_wait(backlog)
            else:
                self._say(f"No later result counts as proof until ticket {backlog.oldest} is told or failed.")
        try:
            # Even a request for none ends the leases that have run out.
            tickets = self.study.ask_many(room, self.budget, lease=self._lease)
        except Finished:
            return []
        except Waiting as waiting:
            self._wait_or_stop(waiting)
            return []
        if not tickets and not self._running and not self.study.done and self._is_live(backlog):
            self._expects_others = True
            self._note_wait(backlog)
        return tickets

    def _is_live(self, backlog: Backlog) -> bool:
        """Whether the oldest open ticket will soon be renewed or given up, unlike one on a worksheet."""
        return backlog.lease_left <= max(self._lease, RUN_LEASE) + 1

    def _wait_or_stop(self, waiting: Waiting) -> None:
        if self._running:
            return
        backlog = self.study.backlog()
        if self._is_live(backlog) or (backlog.open and self.study.is_stored):
            self._expects_others = True
            self._note_wait(backlog)
        elif not self.study.done:
            self.error = waiting

    def _note_wait(self, backlog: Backlog) -> None:
        if self._awaited[0] != backlog.oldest:
            self._awaited = backlog.oldest, time.monotonic()
        if time.monotonic() - self._awaited[1] > _SILENT_WAIT_SECONDS or not self._is_live(backlog):
            holder = "is still being evaluated" if backlog.oldest in self._running else "is held elsewhere"
            self._say(f"Waiting for ticket {backlog.oldest}, which {holder}.")

    def _start(self, tickets: list[Ticket]) -> None:
        self._running.update((ticket.id, ticket) for ticket in tickets)
        for ticket in tickets:
            try:
                self._workers.start(ticket)
            except Exception as error:
                self._workers.outcomes.put((ticket, Failure.of_workers(error)))

    def _collect(self, patience: float) -> None:
        """Takes every outcome that is in, after waiting up to `patience` seconds for the first."""
        queue, outcomes = self._workers.outcomes, []
        with suppress(Empty):
            outcomes.append(queue.get(timeout=patience))
        outcomes += [queue.get() for _ in range(queue.qsize())]
        for ticket, outcome in filter(None, outcomes):
            # A ticket whose start went wrong halfway may be reported twice.
            if self._running.pop(ticket.id, None):
                self._outcomes.unsaved.append((ticket, outcome))

    def _renew(self) -> None:
        if tickets := list(self._running):
            self.study.renew(tickets, self._lease)

    def _wind_up(self) -> None:
        self._collect(0)
        self._workers.close()
        if not (self._running or self._outcomes.unsaved):
            return
        try:
            with self.study.transaction():
                self._record()
                for ticket in self._running.values():
                    self.study.abandon(ticket, "interrupted")
        except StorageError as error:
            self.error = error
            if sheet := self._outcomes.as_worksheet():
                self.error = StorageError(
                    f"{error}\nThese results are not saved. Put them in a .csv file for `shortlist tell`:\n{sheet}"
                )

    def _say(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            with suppress(OSError, RuntimeError):  # A signal may have landed in another write, or closed the screen.
                print(notice, file=sys.stderr, flush=True)
