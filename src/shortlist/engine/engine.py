"""One study's compiled state, with a Python handle on it."""

import copy
from collections.abc import Sequence

import numpy as np

from shortlist.engine.items import with_room
from shortlist.engine.jit import pinned
from shortlist.engine.method import DONE, Findings
from shortlist.engine.methods import load_method
from shortlist.engine.regions import custom
from shortlist.engine.steps import simulate, step
from shortlist.engine.tally import FOLDED, ISSUED, LATE, LOST, QUIET, REVISED, STARTED, Tally
from shortlist.engine.world import World
from shortlist.question.problem import Problem

# Progress is noted each time the evaluations have grown by this factor.
_HISTORY_GROWTH = 1.25
# The simulator returns to Python this often, so that Ctrl-C is heard.
_CHUNK = 1 << 18


class Engine:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._method = load_method(problem)
        self.state = self._method.start(problem)
        self.custom_regions = custom.handles(problem)
        # Pairs of (evaluations, progress): the provable tolerance, the bound on the pick, or the hits.
        self.history: list[tuple[int, float]] = []
        self.issued = 0
        self.folded = 0
        self._next_note = 8
        self._room = 0.0  # The number of tickets that the state's arrays can take.
        self._metrics = np.zeros(len(problem.metrics))
        self._step = pinned(step, self.state, STARTED, 0, 0, self._metrics)
        self.choice: int = self._step(self.state, STARTED, 0, 0, self._metrics)

    @property
    def tally(self) -> Tally:
        return self.state.tally

    @property
    def done(self) -> bool:
        return self.choice == DONE

    def issue(self, candidate: int) -> int:
        """Counts a new ticket, usually for `choice`, and returns its position in the order asked."""
        if self.issued >= self._room:
            self._make_room(self.issued + 1)
        self.choice = self._step(self.state, ISSUED, candidate, self.issued, self._metrics)
        self.issued += 1
        return self.issued - 1

    def record(self, events: int, candidate: int, position: int, values: Sequence[float] | None) -> None:
        """Records the outcome of a ticket. `values` has one number for each metric, unless it is lost."""
        if values is not None:
            self._metrics[:] = values
        self.choice = self._step(self.state, events, candidate, position, self._metrics)
        if events & (FOLDED | LATE) == FOLDED:
            self.folded += 1
            if self.folded >= self._next_note:
                self._note_progress()

    def fold_batch(self, rows: Sequence[tuple[int, Sequence[float] | None]]) -> None:
        """Makes evidence of the next rows, which have been issued and heard. Nothing is proven from a part of them."""
        for candidate, values in rows:
            self._metrics[:] = values or 0.0
            self._step(self.state, QUIET | FOLDED | (0 if values else LOST), candidate, self.folded, self._metrics)
            self.folded += 1
        touched = sorted({candidate for candidate, _ in rows})
        for events in (REVISED, REVISED | FOLDED):
            for candidate in touched:
                self.choice = self._step(self.state, events, candidate, self.folded - 1, self._metrics)
        if self.folded >= self._next_note:
            self._note_progress()

    def simulate(self, world: World, budget: int, batch: int = 1, history: bool = False) -> None:
        """Runs in compiled code, in rounds of `batch`, until done or `budget` tickets are issued in all."""
        scratch = np.zeros((batch, 2), np.int64)
        while self.choice >= 0 and self.issued < budget:
            stride = min(_CHUNK, self._next_note - self.folded) if history else _CHUNK
            if self.problem.items is not None:  # Memory is set aside for the whole stride.
                stride = min(stride, max(self.issued, 1024))
            until = min(budget, self.issued + batch * max(1, stride // batch))
            self._make_room(until)
            self.choice = simulate(self.state, self.choice, world, until, scratch, self._metrics)
            self.issued = self.folded = int(self.tally.head["issued"][0])
            custom.raise_failure(self.custom_regions)
            if history and self.folded >= self._next_note:
                self._note_progress()

    def findings(self) -> Findings:
        return self._method.findings(self.problem, self.state)

    def progress(self) -> float | None:
        return self._method.progress(self.problem, self.state)

    def frozen(self) -> "Engine":
        """A copy that later results leave alone."""
        twin = copy.copy(self)
        twin.state, twin.history = copy.deepcopy(self.state), list(self.history)
        return twin

    def _make_room(self, tickets: int) -> None:
        self.state, self._room = with_room(self.state, tickets)

    def _note_progress(self) -> None:
        self._next_note = int(self.folded * _HISTORY_GROWTH) + 1
        if (value := self.progress()) is not None:
            self.history.append((self.folded, value))
