"""Figure 1 of The True Sample Complexity of Identifying Good Arms: evaluations until the pick is ε-good."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.instances.many import Instance, captions, shortfalls
from benchmarks.report import print_table, rounded
from benchmarks.reproduce.plots import draw
from benchmarks.reproduce.store import Store
from shortlist import Good
from shortlist.worlds.seeds import over_seeds

TRIALS = 40  # The paper has 100.
DELTA = 0.05
METHODS = {"bucb": "BUCB", "lucb": "LUCB", "default": "Default"}
HORIZON = 1_000_000
CHECKPOINTS = np.unique(np.geomspace(1, HORIZON, 6 * 8 + 1).round().astype(int))
EPSILONS = np.arange(2, 46) / 100
SHOWN = (0.4, 0.3, 0.2, 0.15, 0.1, 0.05)
# Each of these takes a run of its own, of up to millions of evaluations.
VERIFIED = (0.45, *SHOWN)
VERIFIED_TRIALS = 2
BUDGET = 100_000_000


def measure(instance: Instance, method: str, trials: int) -> dict[str, list]:
    def verified_at(epsilon: float, seed: int) -> int:
        engine, world = instance.asking(Good(maximize="score", tolerance=epsilon)).start(method, seed)
        engine.simulate(world, BUDGET)
        assert engine.done
        return engine.issued

    lacks = over_seeds(lambda seed: shortfalls(instance, method, seed, CHECKPOINTS).tolist(), 0, trials)
    # BUCB has no rule for stopping.
    verified = (
        [] if method == "bucb" else [over_seeds(partial(verified_at, each), 0, VERIFIED_TRIALS) for each in VERIFIED]
    )
    return {"shortfalls": lacks, "verified": verified}


def unverifiable(lacks: np.ndarray, epsilon: float) -> float:
    """The first checkpoint from which on the pick is ε-good in at least 1 − δ of the trials."""
    failing = np.flatnonzero((lacks >= epsilon).mean(axis=0) > DELTA)
    return [*CHECKPOINTS, np.inf][failing[-1] + 1 if len(failing) else 0]


def report(store: Store, data: Path, trials: int | None, picture: Path) -> None:
    instance, curves, lines = captions(data, "641"), {}, []
    for method, name in METHODS.items():
        numbers = store.numbers("figure1", method, partial(measure, instance, method, trials or TRIALS))
        if numbers is None:
            continue
        lacks = np.array(numbers["shortfalls"])
        curves[f"{name}, unverifiable"] = (EPSILONS, np.array([unverifiable(lacks, each) for each in EPSILONS]))
        lines.append(
            [f"{name}, unverifiable", str(len(lacks)), *(rounded(unverifiable(lacks, each)) for each in SHOWN)]
        )
        if numbers["verified"]:
            means = np.mean(numbers["verified"], axis=1)
            curves[f"{name}, verifiable"] = (np.array(VERIFIED), means)
            lines.append([f"{name}, verifiable", str(VERIFIED_TRIALS), *map(rounded, means[1:])])
    title = f"Finding an ε-good caption among {len(instance.means):,}"
    draw(picture, curves, title=title, xlabel="ε", ylabel="evaluations", yscale="log")
    print_table(["Evaluations", "Trials", *(f"ε = {each}" for each in SHOWN)], lines)
