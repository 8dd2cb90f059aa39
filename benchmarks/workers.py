"""What 32 workers gain in time and lose in evaluations on the dose trial. See docs/benchmarks/workers.md."""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import shortlist as sl
from benchmarks.report import print_table
from examples.dose_trial.patients import RATES

WORKERS = 32
SLEEP = 0.05
RIGHT = (["75mg"], ["150mg"])


class Trial(NamedTuple):
    seconds: float
    evaluations: int
    right: bool


def trial(seed, workers, sleep, storage=None):
    """A candidate's nth patient depends only on the seed, so runs with any number of workers meet the same ones."""

    def treat(ticket):
        patient = random.Random(f"{seed} {ticket.candidate} {ticket.draw}")
        works, infects = RATES[ticket.candidate]
        result = {"effective": patient.random() < works, "infection": patient.random() < infects}
        if sleep:
            time.sleep(sleep())
        return result

    metrics = dict.fromkeys(["effective", "infection"], sl.Bounded(0, 1))
    question = sl.Best(maximize="effective", subject_to=["infection <= 0.25"], tolerance=0.05)
    with sl.Study(list(RATES), metrics, question, seed=seed, storage=storage, name=f"{seed} {workers}") as study:
        began = time.perf_counter()
        answer = study.run(treat, 200_000, workers=workers)
        return Trial(time.perf_counter() - began, study.started, answer.status == "proven" and answer.picks in RIGHT)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=50, help="trials for the count of evaluations")
    parser.add_argument("--timed", type=int, default=3, help="trials with the full sleep, for each kind of storage")
    parser.add_argument("--full", action="store_true", help="let one worker really sleep too: 6 minutes a timed trial")
    print_table(("Measure", "One worker", f"{WORKERS} workers", "Ratio", "Target"), rows(parser.parse_args()))


def rows(options):
    alone = [trial(seed, 1, None) for seed in range(max(options.trials, options.timed))]
    if options.full:
        one = sum(trial(seed, 1, lambda: SLEEP).seconds for seed in range(options.timed))
    else:
        one = sum(each.evaluations for each in alone[: options.timed]) * SLEEP
    with tempfile.TemporaryDirectory() as folder:
        for label, storage in (("in memory", None), ("on SQLite", Path(folder) / "trial.db")):
            many = sum(trial(seed, WORKERS, lambda: SLEEP, storage).seconds for seed in range(options.timed))
            times = (f"{seconds / options.timed:.1f}" for seconds in (one, many))
            yield f"Seconds, {label}", *times, f"{one / many:.1f} times sooner", "at least 20"

    # The count depends on how many tickets are open and on their order of return, and not on the length of the sleep.
    together = [trial(seed, WORKERS, lambda: random.uniform(0.001, 0.005)) for seed in range(options.trials)]
    alone = alone[: options.trials]
    one, many = (mean(each.evaluations for each in trials) for trials in (alone, together))
    yield f"Evaluations, mean of {options.trials}", f"{one:,.0f}", f"{many:,.0f}", f"{many / one:.3f}", "at most 1.2"
    wrong = (sum(not each.right for each in trials) for trials in (alone, together))
    yield "Wrong or unproven answers", *wrong, "", ""


if __name__ == "__main__":
    main()
