"""How the time and memory of `analyze` grow with the log. See docs/benchmarks/logs.md."""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import shortlist as sl
from benchmarks.tables import in_new_process

CANDIDATES = 100
QUESTION = sl.Best(maximize="correct", subject_to=["cost <= 0.2"], top=3)
METRICS = {"cost": sl.Bounded(0, 5)}
WAYS = {"unpaired": {}, "`--item`": {"item": "item"}}


def write_log(path, rows):
    """A full grid, shuffled."""
    random = np.random.default_rng(0)
    item, candidate = np.divmod(random.permutation(rows), CANDIDATES)
    pl.DataFrame({"candidate": candidate, "item": item}).select(
        candidate=pl.format("prompt-with-a-long-name-{}", "candidate"),
        item=pl.format("question-{}", "item"),
        correct=(random.random(rows) < 0.3 + 0.005 * candidate).astype(int),
        cost=random.exponential(0.1 + 0.05 * (candidate % 4)).round(8),
    ).write_csv(path)


def measure(warm_up, path, options):
    """CPU seconds of the whole process, and of the analysis alone once all code is loaded, and the peak MiB."""
    sl.analyze(warm_up, QUESTION, metrics=METRICS, **options).to_dict()
    start = time.process_time()
    sl.analyze(path, QUESTION, metrics=METRICS, **options).to_dict()
    end = time.process_time()
    return end, end - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--trials", type=int, default=2, help="each time is the least of this many")
    options = parser.parse_args()
    sizes = options.rows // 10, options.rows
    print(f"CPU seconds on {sizes[0]:,} and on {sizes[1]:,} rows.\n")
    print("| Analysis | Whole process | Ratio (≤ 12) | Without start-up | Ratio | Peak MiB (< 2,048) |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        paths = {rows: Path(folder, f"{rows}.csv") for rows in (10 * CANDIDATES, *sizes)}
        for rows, path in paths.items():
            in_new_process(write_log, path, rows)
        warm_up, *logs = paths.values()
        in_new_process(measure, warm_up, warm_up, {})  # Compiles, if need be.
        for way, settings in WAYS.items():
            runs = [[in_new_process(measure, warm_up, log, settings) for log in logs] for _ in range(options.trials)]
            times = (f"{a:.1f} and {b:.1f} | {b / a:.1f}" for a, b in np.min(runs, axis=0).T[:2])
            print(f"| {way} | {' | '.join(times)} | {np.max(runs, axis=0)[1, 2]:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
