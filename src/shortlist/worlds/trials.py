"""Runs one study many times in a world, in compiled code, on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from shortlist.engine.engine import Engine
from shortlist.engine.world import World
from shortlist.question.problem import Problem
from shortlist.worlds.truth import false_claims

Outcome = TypeVar("Outcome")


class Trial(NamedTuple):
    evaluations: int
    proven: bool
    wrong: bool  # Whether any proven verdict is false.


def over_seeds(work: Callable[[int], Outcome], first_seed: int, count: int) -> list[Outcome]:
    """`work(seed)` for `count` seeds. Threads are enough, since compiled code releases the GIL."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        return list(pool.map(work, range(first_seed, first_seed + count)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_trial(problem: Problem, world: World, budget: int, batch: int = 1) -> Trial:
    engine = Engine(problem)
    engine.simulate(world, budget, batch)
    findings = engine.findings()
    return Trial(engine.issued, findings.proven, false_claims(problem, world, findings) > 0)


def run_trials(problem: Problem, world: World, count: int, budget: int, batch: int = 1) -> list[Trial]:
    """Trial i takes the problem's seed plus i, for both the study and the world."""
    return over_seeds(
        lambda seed: run_trial(problem.reseeded(seed), world._replace(seed=seed), budget, batch), problem.seed, count
    )
