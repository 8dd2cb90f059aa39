"""Time and memory to read a four-column log as labels and numbers, at two sizes.

python benchmarks/tables.py [--rows 10000000]
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows = parser.parse_args().rows
    print(f"| Style | CPU s, {rows // 10:,} rows | CPU s, {rows:,} rows | Ratio | File MiB | Peak MiB |")
    print("| --- | --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "log.csv")
        for style in STYLES:
            measured = []
            for size in (rows // 10, rows):
                in_new_process(write_log, path, size, style)
                measured.append(in_new_process(read_log, path))
            (small, _), (large, peak) = measured
            size = path.stat().st_size / 2**20
            print(f"| {style} | {small:.1f} | {large:.1f} | {large / small:.1f} | {size:.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
