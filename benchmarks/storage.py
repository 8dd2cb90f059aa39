"""Stored studies: safety under SIGKILL, speed against Optuna, and the time to open a large one."""

import argparse
import statistics
import tempfile
import time
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

import optuna

import shortlist as sl
from benchmarks.report import print_table
from tests.storage.cluster import Cluster, programs
from tests.storage.kills import kill_repeatedly
from tests.storage.support import RATES, new_study

ROUNDS = 5
RESULTS = [{"right": float(number % 2), "cost": 0.5} for number in range(2)]


def pairs(study, count):
    """Every candidate gets 0 and 1 in turn, so the study never ends."""
    for _ in range(count):
        ticket = study.ask()
        study.tell(ticket, RESULTS[ticket.draw % 2])


def batches(study, count, size=256):
    for _ in range(count // size):
        study.tell_many([(ticket, RESULTS[ticket.draw % 2]) for ticket in study.ask_many(size)])


def optuna_pairs(study, count):
    for number in range(count):
        trial = study.ask()
        trial.suggest_categorical("candidate", list(RATES))
        study.tell(trial, number % 2)


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def rates(contestants):
    """The median evaluations a second of each. They take turns, so that all meet the same disk and load."""
    timings = [[count / seconds(work, study, count) for work, study, count in contestants] for _ in range(ROUNDS + 1)]
    return [statistics.median(column) for column in zip(*timings[1:], strict=True)]


def speed_rows(folder, cluster):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    peer = optuna.create_study(storage=f"sqlite:///{folder}/optuna.db", sampler=optuna.samplers.RandomSampler(0))
    theirs, single, batched = rates(
        [
            (optuna_pairs, peer, 40),
            (pairs, new_study(folder / "single.db"), 400),
            (batches, new_study(folder / "batched.db"), 5120),
        ]
    )
    yield (
        "ask + tell on SQLite, against Optuna",
        "10×",
        f"{single / theirs:.1f}× ({single:,.0f} and {theirs:.0f} a second)",
    )
    yield "Batches of 256, against single calls", "10×", f"{batched / single:.1f}× ({batched:,.0f} a second)"
    if cluster:
        single, batched = rates(
            [(pairs, new_study(cluster.new_store()), 150), (batches, new_study(cluster.new_store()), 2560)]
        )
        yield "ask + tell on PostgreSQL", "", f"{single:,.0f} a second, and {batched:,.0f} in batches of 256"


def size_rows(folder, large):
    paths = {size: folder / f"{size}.db" for size in (1000, 10_000, large)}
    studies = {size: new_study(path) for size, path in paths.items()}
    for size, study in studies.items():
        batches(study, size, 1000)
        pairs(study, 250)  # Nearly the longest run of events that a snapshot can leave to be folded.

    def reopen(path):
        with sl.Study.open(path) as study:
            assert study.answer().evaluations > 0

    small, big = rates([(lambda path, _: reopen(path), paths[size], 1) for size in (10_000, large)])
    yield (
        f"Opening {large:,} results, against 10,000",
        "at most 3×",
        f"{small / big:.2f}× ({1000 / big:.0f} and {1000 / small:.0f} ms)",
    )
    early, late = rates([(pairs, studies[size], 100) for size in (1000, large)])
    yield f"ask + tell after {large:,} results, against after 1,000", "about 1×", f"{early / late:.2f}×"
    studies[large].close()
    yield "File size for each result", "", f"{paths[large].stat().st_size / large:.0f} bytes"


def kill_rows(folder, cluster, kills):
    stores = {"SQLite": folder / "kills.db"} | ({"PostgreSQL": cluster.new_store()} if cluster else {})
    for name, storage in stores.items():
        audit = kill_repeatedly(storage, folder / f"{name}.receipts", kills)
        yield (
            f"{kills} kills on {name}",
            "0 lost, 0 twice",
            f"{audit.lost} lost and {audit.doubled} twice of {audit.acknowledged:,}; {audit.torn_batches} batches "
            f"in part; the snapshot {'matches' if audit.resumes_exactly else 'DIFFERS FROM'} the log",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--results", type=int, default=1_000_000)
    parser.add_argument("--folder", help="A folder on the disk to measure. The default is the temporary one.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name, Cluster() if programs() else nullcontext() as cluster:
        folder = Path(name)
        rows = chain(
            speed_rows(folder, cluster), size_rows(folder, options.results), kill_rows(folder, cluster, options.kills)
        )
        print_table(("Measure", "Target", "Measured"), rows)
    if cluster is None:
        print("\nPostgreSQL is not installed, so it was left out.")


if __name__ == "__main__":
    main()
