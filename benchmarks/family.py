"""Judges a change to the default method on the seeded family: `--save FILE` before it, `--against FILE` after."""

import argparse
import json
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks.instances.family import instance
from benchmarks.report import print_table
from benchmarks.trials import run_trials

BUDGET = 1_000_000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=70)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--method", default="default")
    parser.add_argument("--save", type=Path)
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()

    costs, wrong, unfinished = {}, 0, 0
    for number in range(options.instances):
        name, problem, world = instance(number, options.method)
        trials = run_trials(problem, world, options.trials, BUDGET)
        costs[f"{number}: {name}"] = fmean(trial.evaluations for trial in trials)
        wrong += sum(trial.wrong for trial in trials)
        unfinished += sum(not trial.proven for trial in trials)
    print(f"Geometric mean {geometric_mean(costs.values()):,.0f}. Trials wrong: {wrong}. Unfinished: {unfinished}.")
    if options.save:
        options.save.write_text(json.dumps(costs))
    if options.against:
        before = json.loads(options.against.read_text())
        ratios = sorted(((cost / before[name], name) for name, cost in costs.items()), reverse=True)
        rows = [(name, f"{ratio:.3f}") for ratio, name in ratios[:5]]
        rows.append(("Geometric mean of all", f"{geometric_mean(ratio for ratio, _ in ratios):.3f}"))
        print_table(["Worst instances", "Evaluations, after ÷ before"], rows)


if __name__ == "__main__":
    main()
