"""The kernels that move a study on. Ask and tell call `step` from Python, and `simulate` calls it in a loop."""

from typing import Any

import numpy as np

from shortlist.engine.claims import keep, offer
from shortlist.engine.jit import kernel
from shortlist.engine.method import choose, notice
from shortlist.engine.tally import FOLDED, HEARD, ISSUED, LOST, QUIET, REVISED, count_in
from shortlist.engine.world import World, draw


@kernel
def step(state: Any, events: int, candidate: int, position: int, metrics: np.ndarray) -> int:
    """Records what happened to the ticket at `position`, and returns the next choice."""
    if not events & REVISED:
        count_in(state.tally, events, candidate, metrics)
        keep(state.tally, events, candidate, position, metrics)
    if not events & QUIET:
        notice(state, events, candidate, position)
    return offer(state.tally, choose(state))


@kernel
def simulate(state: Any, choice: int, world: World, budget: int, batch: np.ndarray, metrics: np.ndarray) -> int:
    """Asks for `len(batch)` tickets and tells them, again and again, until `budget` are issued in all."""
    head = state.tally.head[0]
    while choice >= 0 and head["issued"] < budget:
        first, size = head["issued"], 0
        while choice >= 0 and size < len(batch) and first + size < budget:
            batch[size, 0], batch[size, 1] = choice, state.tally.issued[choice]
            choice = step(state, np.int64(ISSUED), choice, first + size, metrics)  # type: ignore[arg-type]
            size += 1
        for index in range(size):
            lost = draw(world, batch[index, 0], batch[index, 1], metrics)
            choice = step(state, HEARD | FOLDED | (LOST if lost else 0), batch[index, 0], first + index, metrics)
    return choice


@kernel
def draw_one(world: World, candidate: int, number: int, metrics: np.ndarray) -> bool:
    return draw(world, candidate, number, metrics)
