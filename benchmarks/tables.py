"""Time and memory to read a four-column log as labels and numbers. See docs/benchmarks/tables.md."""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.report import print_table
from shortlist.tables import read_table

STYLES = {
    "plain": {},
    "quoted": {"quote_style": "non_numeric"},
    "decimal commas": {"separator": ";", "decimal_comma": True},
}


def write_log(path, rows, style):
    random = np.random.default_rng(0)
    row = pl.int_range(rows)
    pl.select(
        candidate=pl.format("prompt-with-a-long-name-{}", row % 100),
        item=pl.format("question-{}", row // 100),
        correct=random.integers(2, size=rows),
        cost=random.exponential(0.1, size=rows).round(8),
    ).write_csv(path, **STYLES[style])


def read_log(path):
    start = time.process_time()
    table = read_table(path)
    columns = table.labels("candidate"), table.labels("item"), table.numbers("correct"), table.numbers("cost")
    assert len(columns[-1]) == len(table)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def growth(small, large):
    return f"{small:.1f} and {large:.1f}", f"{large / small:.1f}"


def read_options(description):
    """The two sizes, and the number of runs of each."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--trials", type=int, default=3, help="each time is the median of this many")
    options = parser.parse_args()
    sizes = options.rows // 10, options.rows
    print(f"CPU seconds on {sizes[0]:,} and on {sizes[1]:,} rows.")
    return sizes, options.trials


def compare(style, sizes, trials):
    with tempfile.TemporaryDirectory() as folder:
        logs = [Path(folder, f"{rows}.csv") for rows in sizes]
        for log, rows in zip(logs, sizes, strict=True):
            in_new_process(write_log, log, rows, style)
        runs = [[in_new_process(read_log, log) for log in logs] for _ in range(trials)]
        file_size, peak = logs[1].stat().st_size / 2**20, np.max(runs, axis=0)[1, 1]
    return style, *growth(*np.median(runs, axis=0)[:, 0]), f"{file_size:,.0f}", f"{peak:,.0f}"


def main():
    sizes, trials = read_options(__doc__)
    print_table(["Style", "Time", "Ratio", "File MiB", "Peak MiB"], (compare(style, sizes, trials) for style in STYLES))


if __name__ == "__main__":
    main()
