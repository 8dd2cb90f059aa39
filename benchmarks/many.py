"""Measures `Good` and `Above` against their targets and the second paper's methods.

python -m benchmarks.many --data FOLDER [--trials 100] [--long-trials N] [--only captions screen ending scale]
"""

import argparse
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.instances.many import Instance, captions, fly_screen, shortfalls, true_hit_times
from benchmarks.report import print_table
from shortlist import Above, Best, Bounded, Good, Study
from shortlist.worlds.seeds import over_seeds

CHECKPOINTS = (1_000, 10_000, 100_000, 1_000_000)
SHORTFALL_TARGETS = (0.125, 0.055, 0.015, 0.004)
HIT_TARGETS = {20: 3_500, 100: 17_000}
ROUND = 384
QUESTIONS = {"Good": Good(maximize="score"), "Above": Above("score", threshold=0.3)}
STEPS = 300_000

Row = tuple[str, str, str, bool]


def mean_shortfalls(instance: Instance, method: str, options: argparse.Namespace) -> np.ndarray:
    def trial(seed: int) -> np.ndarray:
        if seed < options.long_trials:
            return shortfalls(instance, method, seed, CHECKPOINTS)
        return np.append(shortfalls(instance, method, seed, CHECKPOINTS[:-1]), np.nan)

    return np.nanmean(over_seeds(trial, 0, options.trials), axis=0)


def caption_rows(options: argparse.Namespace) -> Iterator[Row]:
    for contest in ("641", "540"):
        instance = captions(options.data, contest)
        means = [mean_shortfalls(instance, method, options) for method in ("default", "bucb", "lucb")]
        for evaluations, target, own, bucb, lucb in zip(CHECKPOINTS, SHORTFALL_TARGETS, *means, strict=True):
            has_target = contest == "641"
            yield (
                f"caption_{contest}: shortfall after {evaluations:,}",
                f"at most {target}, and ahead" if has_target else "ahead",
                f"{own:.4f} (bucb {bucb:.4f}, lucb {lucb:.4f})",
                own < min(bucb, lucb) and (own <= target or not has_target),
            )


def screen_rows(options: argparse.Namespace) -> Iterator[Row]:
    instance = fly_screen(options.data)

    def mean_times(method: str, batch: int = 1) -> np.ndarray:
        trial = partial(true_hit_times, instance, method, hits=100, batch=batch)
        return np.mean(over_seeds(trial, 0, options.trials), axis=0)

    own, bucb, ucb, rounds = mean_times("default"), mean_times("bucb"), mean_times("ucb"), mean_times("default", ROUND)
    for hits, target in HIT_TARGETS.items():
        figures = f"{own[hits - 1]:,.0f} (bucb {bucb[hits - 1]:,.0f}, ucb {ucb[hits - 1]:,.0f})"
        yield f"Fly screen: evaluations for {hits} true hits", f"at most {target:,}", figures, own[hits - 1] <= target
    ratio = rounds[-1] / own[-1]
    figures = f"{ratio:.2f} times ({rounds[-1]:,.0f})"
    yield f"Fly screen: 100 true hits in rounds of {ROUND}", "at most 1.5 times", figures, ratio <= 1.5


def ending_rows(options: argparse.Namespace) -> Iterator[Row]:
    crowd = captions(options.data, "559_random")

    def cost(instance: Instance, seed: int) -> int:
        engine, world = instance.start(seed=seed)
        engine.simulate(world, 10**8)
        assert engine.findings().proven
        return engine.issued

    good, best = (
        np.mean(over_seeds(partial(cost, crowd.asking(question(maximize="score", tolerance=0.02))), 0, options.trials))
        for question in (Good, Best)
    )
    figures = f"{good / best:.2f} times ({good:,.0f} against {best:,.0f})"
    yield "caption_559_random: Good's proof against Best's", "at most 1.5 times", figures, good <= 1.5 * best


def synthetic_means(count: int) -> np.ndarray:
    return np.random.default_rng(0).beta(8, 30, count)


def step_seconds(kind: str, count: int) -> float:
    """CPU time for one evaluation in the compiled simulator, where no Python hides the engine's share."""
    times = []
    for seed in range(3):
        engine, world = Instance(synthetic_means(count), QUESTIONS[kind]).start(seed=seed)
        engine.simulate(world, 1)
        started = time.process_time()
        engine.simulate(world, STEPS)
        times.append((time.process_time() - started) / engine.issued)
    return min(times)


def million_study(kind: str) -> tuple[float, float]:
    """The peak MiB of a process that runs a study of a million candidates, and the CPU seconds to print it."""
    means, random = synthetic_means(1_000_000), np.random.default_rng(1)
    study = Study(map(str, range(len(means))), {"score": Bounded(0, 1)}, QUESTIONS[kind])
    str(study.run(lambda ticket: random.random() < means[int(ticket.candidate)], budget=100_000))
    started = time.process_time()
    str(study.answer())
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, time.process_time() - started


def scale_rows(options: argparse.Namespace) -> Iterator[Row]:
    for kind in QUESTIONS:
        small, large = step_seconds(kind, 1_000), step_seconds(kind, 1_000_000)
        figures = f"{large / small:.2f} times ({1e6 * large:.2f} µs against {1e6 * small:.2f} µs)"
        yield f"{kind}: a step among 1,000,000 against 1,000", "at most 3 times", figures, large <= 3 * small
        with ProcessPoolExecutor(1, mp_context=get_context("forkserver")) as pool:
            peak, printing = pool.submit(million_study, kind).result()
        figures = f"{peak:,.0f} MiB; its answer prints in {printing:.2f} s"
        yield f"{kind}: a study of 1,000,000", "at most 1,024 MiB", figures, peak <= 1024


PARTS = {"captions": caption_rows, "screen": screen_rows, "ending": ending_rows, "scale": scale_rows}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of public data sets; only scale runs without it")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--long-trials", type=int, default=100, help="how many go on to 1,000,000 evaluations")
    parser.add_argument("--only", nargs="+", choices=PARTS)
    options = parser.parse_args()
    parts = options.only or (list(PARTS) if options.data else ["scale"])
    if parts != ["scale"] and not options.data:
        parser.error("every part but scale needs --data")
    rows = (row for part in parts for row in PARTS[part](options))
    print_table(("Measure", "Target", "Measured", "Met"), ((*row, "yes" if met else "no") for *row, met in rows))


if __name__ == "__main__":
    main()
