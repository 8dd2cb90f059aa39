"""Figure 2 of The True Sample Complexity of Identifying Good Arms: true hits against evaluations."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.instances.many import Instance, fly_screen
from benchmarks.report import print_table, rounded
from benchmarks.reproduce.plots import draw
from benchmarks.reproduce.store import Store
from shortlist import Above
from shortlist.worlds.seeds import over_seeds

TRIALS = 100
METHODS = {"bucb": "BUCB", "ucb": "UCB", "default": "Default"}
CHECKPOINTS = np.unique(np.geomspace(30, 150_000, 150).round().astype(int))
SHOWN = (1, 5, 20, 100)


def measure(instance: Instance, method: str, trials: int) -> list[list[tuple[int, int]]]:
    """The true and the false hits, for each trial and checkpoint."""
    assert isinstance(instance.question, Above)
    is_true = instance.means > instance.question.threshold

    def trial(seed: int) -> list[tuple[int, int]]:
        (engine, world), counts = instance.start(method, seed), [(0, 0)]
        for evaluations in CHECKPOINTS:
            engine.simulate(world, int(evaluations))
            if engine.progress() == sum(counts[-1]):
                counts.append(counts[-1])
            else:
                hits = is_true[engine.findings().picks]
                counts.append((int(hits.sum()), int((~hits).sum())))
        return counts[1:]

    return over_seeds(trial, 0, trials)


def report(store: Store, data: Path, trials: int | None, picture: Path) -> None:
    instance, curves, lines = fly_screen(data), {}, []
    for method, name in METHODS.items():
        numbers = store.numbers("figure2", method, partial(measure, instance, method, trials or TRIALS))
        if numbers is None:
            continue
        true, false = np.array(numbers).transpose(2, 0, 1)
        curves[name] = (CHECKPOINTS, np.where(true.mean(axis=0) >= 0.1, true.mean(axis=0), np.inf))
        medians = [np.median(np.where(true >= hits, CHECKPOINTS, np.inf).min(axis=1)) for hits in SHOWN]
        rate = (false / np.maximum(true + false, 1)).mean(axis=0).max()
        lines.append([name, str(len(true)), *map(rounded, medians), f"{rate:.4f}"])
    labels = {"xlabel": "evaluations", "ylabel": "true hits, mean of the trials", "xscale": "log", "yscale": "log"}
    draw(picture, curves, title=f"Finding hits among {len(instance.means):,} genes", **labels)
    header = [
        "Median evaluations",
        "Trials",
        *(f"Hit {hits}" for hits in SHOWN),
        "False discovery rate, at its highest",
    ]
    print_table(header, lines)
