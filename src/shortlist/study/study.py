"""`Study`: hands out tickets, takes results in any order, and answers at any moment."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from numbers import Integral
from typing import Any

from shortlist.answer.answer import Answer
from shortlist.answer.circumstances import Circumstances
from shortlist.engine.chance import shuffled
from shortlist.engine.method import DONE
from shortlist.errors import Finished, InputError, Waiting
from shortlist.question import checks
from shortlist.question.metrics import Metric
from shortlist.question.problem import Problem
from shortlist.question.questions import Question
from shortlist.question.results import ResultReader, Values
from shortlist.study.failures import FailurePolicy, OnError
from shortlist.study.ledger import Ledger
from shortlist.study.runner import Runner
from shortlist.study.tickets import ASKED, LOST, TOLD, Event, Ticket

MAX_BATCH = 1_000_000
ITEM_SHUFFLE = 1


class Study:
    """Chooses what to evaluate next, and stops when the answer is proven. Safe to share between threads."""

    def __init__(
        self,
        candidates: Iterable[str],
        metrics: Mapping[str, Metric],
        question: Question,
        confidence: float = 0.95,
        seed: int = 0,
        *,
        method: str = "default",
        items: Iterable[str | int] | None = None,
        scope: str = "population",
        on_error: OnError = "stop",
        independent_metrics: bool = False,
    ) -> None:
        self.problem = problem = Problem(
            candidates, metrics, question, confidence, seed, method, items, scope, independent_metrics
        )
        self.policy = FailurePolicy(on_error, problem)
        self._reader = ResultReader(problem.metrics)
        self._items = problem.items and [problem.items[i] for i in shuffled(len(problem.items), seed, ITEM_SHUFFLE)]
        self._ledger = Ledger(problem)
        self._last_event: dict[int, Event] = {}
        self._lock = threading.RLock()

    @property
    def done(self) -> bool:
        """Whether no ticket will ever be issued again."""
        return self._ledger.engine.done

    @property
    def started(self) -> int:
        """The number of evaluations started, which is what a budget counts."""
        return self._ledger.started

    @property
    def on_error(self) -> OnError:
        """What a failure leads to. Setting it also settles lost tickets that block the study."""
        return self.policy.on_error

    @on_error.setter
    def on_error(self, on_error: OnError) -> None:
        with self._lock:
            self.policy = FailurePolicy(on_error, self.problem)
            if self._ledger.is_blocked:
                for ticket, slot in list(self._ledger.lost.items()):
                    self._apply(self.policy.event(ticket, slot, "lost earlier"))

    def ask(self) -> Ticket:
        """The next evaluation to make. Raises `Finished` once done, and `Waiting` if open tickets come first."""
        with self._lock:
            candidate = self._ledger.next_candidate()
            if candidate < 0:
                raise self._refusal(candidate)
            return self._issue(candidate)

    def ask_many(self, count: int, budget: int | None = None) -> list[Ticket]:
        """Up to `count` tickets, and no more than `budget` in the whole study. Raises as `ask` does if it has none."""
        count = checks.whole(count, "The number of tickets", at_least=0)
        if count > MAX_BATCH:
            raise InputError(f"A batch may have at most {MAX_BATCH:,} tickets, not {count:,}.")
        with self._lock:
            if budget is not None:
                count = min(count, budget - self.started)
            batch = [self.ask()] if count > 0 else []
            while len(batch) < count and (candidate := self._ledger.next_candidate()) >= 0:
                batch.append(self._issue(candidate))
            return batch

    def tell(self, ticket: Ticket | int, result: Any) -> None:
        """Records a result: a mapping from each metric to its value. Telling it twice changes nothing."""
        with self._lock:
            if event := self._result_event(ticket, result):
                self._apply(event)

    def tell_many(self, pairs: Iterable[tuple[Ticket | int, Any]]) -> None:
        """Records pairs of a ticket and its result: all of them or, if one is refused, none."""
        pairs = list(pairs)
        with self._lock:
            events: dict[int, Event] = {}
            for number, pair in enumerate(pairs, 1):
                if not isinstance(pair, tuple | list) or len(pair) != 2:
                    raise InputError(f"Entry {number} of the batch is not a ticket and its result: {pair!r:.80}.")
                event = self._result_event(*pair)
                if event and events.setdefault(event.ticket, event) != event:
                    raise InputError(f"The batch has two different results for ticket {event.ticket}.")
            for event in events.values():
                self._apply(event)

    def fail(self, ticket: Ticket | int, cause: str = "reported as failed") -> Event:
        """Reports that an evaluation gave no result, and returns what `on_error` made of that."""
        with self._lock:
            last = self._find(ticket)
            if last.kind == TOLD:
                raise InputError(f"Ticket {last.ticket} already has a result, so it cannot have failed.")
            if last.kind != ASKED:
                return last
            return self._apply(self.policy.event(last.ticket, self._ledger.open[last.ticket], str(cause)))

    def abandon(self, ticket: Ticket | int, cause: str) -> None:
        """Counts an open ticket as lost, whatever `on_error` says. A late result still replaces the loss."""
        with self._lock:
            if (last := self._find(ticket)).kind == ASKED:
                self._apply(Event(LOST, last.ticket, last.candidate, None, cause))

    def run(
        self,
        evaluate: Callable[[Ticket], Any],
        budget: int,
        workers: int | None = None,
        executor: Executor | None = None,
    ) -> Answer:
        """Evaluates until the answer is proven, or the study has started `budget` evaluations in all.

        `workers` evaluations run at once, on threads unless an `executor` is given. Ctrl-C prints the
        answer so far, and then raises KeyboardInterrupt as usual.
        """
        return Runner(self, evaluate, budget, workers, executor).run()

    async def run_async(
        self,
        evaluate: Callable[[Ticket], Any],
        budget: int,
        workers: int | None = None,
        executor: Executor | None = None,
    ) -> Answer:
        """`run`, to be awaited. An `async def` evaluator runs on the caller's own event loop."""
        return await Runner(self, evaluate, budget, workers, executor, asyncio.get_running_loop()).run_async()

    def answer(self, stopped: str | None = None) -> Answer:
        """The answer as of now. `stopped` says why an undecided study is not being run further."""
        with self._lock:
            ledger = self._ledger
            failure = ledger.last_failure
            circumstances = Circumstances(
                stopped=stopped,
                open=len(ledger.open),
                failures=dict(ledger.failures),
                retried=ledger.retried,
                filled=ledger.filled,
                last_failure=failure and f"{self.problem.candidates[failure.candidate]}: {failure.cause}",
            )
            return Answer(ledger.engine.frozen(), circumstances)

    def _apply(self, event: Event) -> Event:
        self._last_event[event.ticket] = event
        self._ledger.apply(event)
        return event

    def _issue(self, candidate: int) -> Ticket:
        number = self._ledger.started + 1
        self._apply(Event(ASKED, number, candidate))
        draw = self._ledger.open[number].draw
        return Ticket(number, self.problem.candidates[candidate], self._items[draw] if self._items else None, draw)

    def _refusal(self, choice: int) -> Exception:
        if choice == DONE:
            return Finished("The study is done: read its answer.")
        if self._ledger.is_blocked:
            ticket, slot = next(iter(self._ledger.lost.items()))
            return Waiting(
                f"Ticket {ticket} for {self.problem.candidates[slot.candidate]!r} is lost, and a sub-Gaussian metric "
                "has no worst value to count in its place. Tell its result, or set on_error to 'retry' or to values."
            )
        return Waiting(f"Tell or fail the open tickets first. The oldest is {next(iter(self._ledger.open), None)}.")

    def _find(self, ticket: Ticket | int) -> Event:
        """The last thing that happened to a ticket."""
        number = ticket.id if isinstance(ticket, Ticket) else ticket
        is_number = type(number) is int or (isinstance(number, Integral) and not isinstance(number, bool))
        last = self._last_event.get(number) if is_number else None
        if last is None:
            raise InputError(f"Unknown ticket {number!r:.80}: this study has issued {self.started:,}.")
        if isinstance(ticket, Ticket) and ticket.candidate != self.problem.candidates[last.candidate]:
            raise InputError(f"Unknown ticket: this study's ticket {number} is not for {ticket.candidate!r}.")
        return last

    def _result_event(self, ticket: Ticket | int, result: Any) -> Event | None:
        last = self._find(ticket)
        name = self.problem.candidates[last.candidate]
        values = self._reader.read(result, name)
        if last.kind != TOLD:
            return Event(TOLD, last.ticket, last.candidate, values)
        if last.values != values:
            raise InputError(
                f"Ticket {last.ticket} for {name!r} already has the result {self._named(last.values or ())}, "
                f"so {self._named(values)} is refused."
            )
        return None

    def _named(self, values: Values) -> dict[str, float]:
        return dict(zip(self.problem.metrics, values, strict=True))
