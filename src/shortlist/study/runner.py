"""The loop behind `Study.run`: keeps the workers busy, and lets no started evaluation go uncounted."""

import os
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any

from shortlist.answer.answer import Answer
from shortlist.errors import EvaluationError, Finished, InputError, OutOfRange, Waiting
from shortlist.question import checks
from shortlist.study.tickets import Ticket

if TYPE_CHECKING:
    from shortlist.study.study import Study

MAX_WORKERS = 10_000


class Runner:
    def __init__(
        self,
        study: "Study",
        evaluate: Callable[[Ticket], Any],
        budget: int,
        workers: int | None,
        executor: Executor | None,
    ) -> None:
        if not callable(evaluate):
            raise InputError(f"evaluate must be a function of a ticket, not {evaluate!r:.60}.")
        if workers is None:
            workers = 1 if executor is None else getattr(executor, "_max_workers", os.cpu_count() or 1)
        self.workers = checks.whole(workers, "workers")
        if self.workers > MAX_WORKERS:
            raise InputError(f"workers may be at most {MAX_WORKERS:,}, not {self.workers:,}.")
        self.study, self.evaluate, self.executor = study, evaluate, executor
        self.budget = checks.whole(budget, "budget", at_least=0)
        self.running: dict[Future, Ticket] = {}
        self.error: EvaluationError | None = None
        self.waiting: Waiting | None = None

    def run(self) -> Answer:
        try:
            if self.executor is None and self.workers == 1:
                self._run_here()
            else:
                self._run_on_workers()
        except KeyboardInterrupt:
            print(self.study.answer(stopped="interrupted"))
            raise
        if self.error or self.waiting:
            raise self.error or self.waiting  # type: ignore[misc]
        return self.study.answer(stopped="budget")

    def _ask(self, count: int) -> list[Ticket]:
        self.waiting = None
        try:
            return [] if self.error else self.study.ask_many(count, self.budget)
        except Waiting as waiting:
            self.waiting = waiting
        except Finished:
            pass
        return []

    def _run_here(self) -> None:
        for (ticket,) in iter(lambda: self._ask(1), []):
            try:
                self._settle(ticket, lambda ticket=ticket: self.evaluate(ticket))  # type: ignore[misc]
            except BaseException:
                self.study.abandon(ticket, "interrupted")
                raise

    def _run_on_workers(self) -> None:
        executor = self.executor or ThreadPoolExecutor(self.workers, thread_name_prefix="shortlist")
        try:
            while True:
                for ticket in self._ask(self.workers - len(self.running)):
                    self.running[self._submit(executor, ticket)] = ticket
                if not self.running:
                    return
                self._collect()
        except KeyboardInterrupt:
            # These are paid for. A second Ctrl-C gives them up.
            while self.running:
                self._collect()
            raise
        finally:
            for ticket in self.running.values():
                self.study.abandon(ticket, "interrupted")
            if self.executor is None:
                executor.shutdown(wait=False, cancel_futures=True)

    def _submit(self, executor: Executor, ticket: Ticket) -> Future:
        try:
            return executor.submit(self.evaluate, ticket)
        except RuntimeError as error:
            self._stop(ticket, f"the executor takes no more work ({error})", error)
            refused: Future = Future()
            refused.set_exception(error)
            return refused

    def _collect(self) -> None:
        finished, _ = wait(self.running, return_when=FIRST_COMPLETED)
        for future in sorted(finished, key=self.running.__getitem__):
            self._settle(self.running[future], future.result)
            del self.running[future]

    def _settle(self, ticket: Ticket, outcome: Callable[[], Any]) -> None:
        try:
            result = outcome()
        except Exception as error:
            plain = isinstance(error, EvaluationError)
            self._fail(ticket, str(error) if plain else f"{type(error).__name__}: {error}", error)
            return
        try:
            self.study.tell(ticket, result)
        except OutOfRange as error:
            # The declared range is wrong, so no policy can make up for it.
            self.study.abandon(ticket, str(error))
            self._stop(ticket, str(error), error)
        except InputError as error:
            self._fail(ticket, str(error), error)

    def _fail(self, ticket: Ticket, cause: str, error: Exception) -> None:
        if self.study.policy.stops_after(self.study.fail(ticket, cause)):
            self._stop(ticket, cause, error)

    def _stop(self, ticket: Ticket, cause: str, error: Exception) -> None:
        if self.error is None:
            item = "" if ticket.item is None else f" on item {ticket.item!r}"
            self.error = EvaluationError(f"Evaluating {ticket.candidate!r}{item} (ticket {ticket.id}) failed: {cause}")
            self.error.__cause__ = error
