"""The loop behind `Study.run`: keeps the workers busy, and lets no started evaluation go uncounted."""

import asyncio
import signal
import sys
from concurrent.futures import Executor
from contextlib import suppress
from queue import Empty
from typing import TYPE_CHECKING, Any

from shortlist.answer.answer import Answer
from shortlist.answer.phrases import counted
from shortlist.errors import EvaluationError, Finished, InputError, OutOfRange, Waiting
from shortlist.question import checks
from shortlist.study.signals import ending_signals
from shortlist.study.tickets import Ticket
from shortlist.study.workers.choice import choose_workers
from shortlist.study.workers.task import Evaluate, Failure

if TYPE_CHECKING:
    from shortlist.study.study import Study

_POLL_SECONDS = 0.2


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
        self.workers = choose_workers(evaluate, workers, executor, loop)
        self.running: dict[int, Ticket] = {}
        self.error: Exception | None = None
        self.signal: int | None = None  # The first request to stop.
        self._giving_up = False

    def run(self) -> Answer:
        """After a signal, prints the answer so far, and lets the signal do what it would have done."""
        self.work()
        if self.signal:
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
        work = asyncio.get_running_loop().run_in_executor(None, self.work)
        cancelled = None
        while not work.done():
            try:
                await asyncio.wait([work])
            except asyncio.CancelledError as error:
                cancelled = error
                self.interrupt(signal.SIGINT)
        work.result()
        if cancelled:
            print(self.answer())
            raise cancelled
        if self.error:
            raise self.error
        return self.answer()

    def answer(self) -> Answer:
        return self.study.answer(stopped="interrupted" if self.signal else "failed" if self.error else "budget")

    def work(self) -> None:
        """Evaluates until there is a reason to stop, which it leaves in `signal` or `error` if it is one of those."""
        with ending_signals(self.interrupt):
            try:
                while not self._giving_up and self._step():
                    pass
            except KeyboardInterrupt:
                self.signal = self.signal or signal.SIGINT
            finally:
                self._wind_up()

    def interrupt(self, number: int) -> None:
        """The first call stops new evaluations. The second gives up on those still going."""
        self._giving_up, self.signal = self.signal is not None, self.signal or number
        self.workers.outcomes.put(None)
        if self._giving_up:
            self.workers.break_off()
        elif self.running:
            with suppress(OSError, RuntimeError):  # The signal may have landed in another write, or closed the screen.
                print(
                    f"Stopping after {counted(len(self.running), 'open evaluation')}. "
                    "Press Ctrl-C again to stop at once and count any still open as lost.",
                    file=sys.stderr,
                )

    def _step(self) -> bool:
        if not (self.signal or self.error):
            self._start_more()
        if not self.running:
            return False
        self._collect(_POLL_SECONDS)
        return True

    def _start_more(self) -> None:
        try:
            tickets = self.study.ask_many(max(0, self.workers.capacity() - len(self.running)), self.budget)
        except Finished:
            return
        except Waiting as waiting:
            self.error = None if self.running else waiting
            return
        self.running.update((ticket.id, ticket) for ticket in tickets)
        for ticket in tickets:
            try:
                self.workers.start(ticket)
            except Exception as error:
                self.workers.outcomes.put((ticket, Failure(f"the workers take no more work ({error}).", error, True)))

    def _collect(self, patience: float) -> None:
        """Records every outcome that is in, after waiting up to `patience` seconds for the first."""
        queue, outcomes = self.workers.outcomes, []
        with suppress(Empty):
            outcomes.append(queue.get(timeout=patience))
        outcomes += [queue.get() for _ in range(queue.qsize())]
        for ticket, outcome in filter(None, outcomes):
            if isinstance(outcome, Failure):
                self._fail(ticket, outcome)
            else:
                self._tell(ticket, outcome)
            del self.running[ticket.id]

    def _tell(self, ticket: Ticket, result: Any) -> None:
        try:
            self.study.tell(ticket, result)
        except OutOfRange as error:
            # The declared range is wrong, so no policy can make up for it.
            self.study.abandon(ticket, str(error))
            self._stop(ticket, Failure(str(error), error))
        except InputError as error:
            self._fail(ticket, Failure(str(error), error))

    def _fail(self, ticket: Ticket, failure: Failure) -> None:
        if isinstance(failure.error, KeyboardInterrupt):
            self.signal = self.signal or signal.SIGINT
            self.study.abandon(ticket, "interrupted")
        elif self.study.policy.stops_after(self.study.fail(ticket, failure.cause)) or failure.fatal:
            self._stop(ticket, failure)

    def _stop(self, ticket: Ticket, failure: Failure) -> None:
        if self.error is None:
            item = "" if ticket.item is None else f" on item {ticket.item!r:.200}"
            place = f"{ticket.candidate!r:.200}{item} (ticket {ticket.id})"
            self.error = EvaluationError(f"Evaluating {place} failed: {failure.cause}")
            self.error.__cause__ = failure.error

    def _wind_up(self) -> None:
        try:
            self._collect(0)
            for ticket in self.running.values():
                self.study.abandon(ticket, "interrupted")
        finally:
            self.workers.close()
