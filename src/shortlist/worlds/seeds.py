"""Runs one piece of work for many seeds, on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Outcome = TypeVar("Outcome")


def over_seeds(work: Callable[[int], Outcome], first_seed: int, count: int) -> list[Outcome]:
    """`work(seed)` for `count` seeds. Threads are enough, since compiled code releases the GIL."""
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        return list(pool.map(work, range(first_seed, first_seed + count)))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
