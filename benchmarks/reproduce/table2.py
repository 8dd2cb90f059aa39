"""Table 2 of Top Feasible Arm Identification: evaluations relative to TF-LUCB-C."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.instances.feasible import Instance, instances
from benchmarks.report import print_table, rounded
from benchmarks.reproduce.store import Store

TRIALS = 50
YARDSTICK = "tf-lucb-c"
RIVALS = ("tf-lucb-cb", "tf-ae-c", "ffaf-c", "ffaf-cb")
METHODS = (YARDSTICK, *RIVALS, "default")
PRINTED = {
    "Simplex arithmetic linear": (1.45, 2.84, 1.56, 3.05),
    "Simplex arithmetic polynomial": (1.48, 3.12, 1.59, 3.23),
    "Simplex groups linear": (1.25, 2.78, 1.29, 2.14),
    "Simplex groups polynomial": (1.32, 2.97, 1.32, 2.14),
    "Ordered groups linear": (1.04, 1.93, 1.15, 1.16),
    "Ordered groups polynomial": (1.05, 2.02, 1.43, 1.33),
    "Crowd workers": (None, 2.15, 2.88, None),
    "Dose trial": (None, 1.12, 4.52, None),
}
HALF_SIGMA = "Dose trial, σ = ½"

# For each row, a list of [evaluations, proven, wrong] by trial.
Column = dict[str, list[list[int]]]


def measure(rows: dict[str, Instance], method: str, trials: int) -> Column:
    def is_run(name: str) -> bool:
        return method not in RIVALS or PRINTED[name][RIVALS.index(method)] is not None

    column = {name: instance.trials(method, trials) for name, instance in rows.items() if is_run(name)}
    if is_run("Dose trial"):
        column[HALF_SIGMA] = rows["Dose trial"].trials(method, trials, paper_sigma=False)
    return {name: [[int(value) for value in trial] for trial in results] for name, results in column.items()}


def ratio(columns: dict[str, Column], method: str, row: str) -> tuple[float, float] | None:
    """The ratio of mean costs, and its standard error. Trial i is the same world for every method."""
    if row not in columns.get(method, {}):
        return None
    count = min(len(columns[each][row]) for each in (method, YARDSTICK))
    own, base = (np.array(columns[each][row])[:count, 0] for each in (method, YARDSTICK))
    value = own.mean() / base.mean()
    return value, (own - value * base).std() / np.sqrt(max(count - 1, 1)) / base.mean()


def report(store: Store, data: Path | None, trials: int | None) -> None:
    rows = instances(data)
    kept = {each: store.numbers("table2", each, partial(measure, rows, each, trials or TRIALS)) for each in METHODS}
    columns = {method: column for method, column in kept.items() if column}
    if YARDSTICK not in columns:
        return f"Table 2 is relative to {YARDSTICK}, which has not been run."
    lines = []
    for row, results in columns[YARDSTICK].items():
        cells = [row, rounded(np.mean(results, axis=0)[0])]
        for method, printed in zip(METHODS[1:], (*PRINTED.get(row, (None,) * len(RIVALS)), None), strict=True):
            found = ratio(columns, method, row)
            text = "–" if found is None else f"{found[0]:.2f} ± {found[1]:.2f}"
            cells.append(text + (f" ({printed:.2f})" if printed else ""))
        lines.append(cells)
    header = ["Instance", "TF-LUCB-C, evaluations", *(method.upper() for method in RIVALS), "Default"]
    print_table(header, lines)
    print_table(["Target", "Measured", "Met"], targets(columns))


def targets(columns: dict[str, Column]) -> list[tuple[str, str, str]]:
    ratios = {(method, row): ratio(columns, method, row) for method in columns for row in columns[YARDSTICK]}
    known = {place: found for place, found in ratios.items() if found}
    checks = []
    for method, printed in zip(RIVALS, PRINTED["Dose trial"], strict=True):
        if printed and (found := known.get((method, "Dose trial"))):
            name = f"Dose trial: {method.upper()} within 20% of {printed}"
            checks.append((name, f"{found[0]:.2f}", abs(found[0] / printed - 1) <= 0.2))
    cheaper = [
        f"{method.upper()} on {row}"
        for (method, row), (value, error) in known.items()
        if method in RIVALS and value + 2 * error < 1
    ]
    name = "No other method of the paper is two standard errors cheaper than TF-LUCB-C"
    checks.append((name, "; ".join(cheaper) or "none is", not cheaper))
    if "default" in columns:
        worst = max(
            known["default", row][0] / value
            for (method, row), (value, _) in known.items()
            if method != "default" and ("default", row) in known
        )
        checks.append(("The default is the cheapest in each row", f"at most {worst:.2f} of the next", worst < 1))
    outcomes = np.array([trial for column in columns.values() for results in column.values() for trial in results])
    worst_rate = max(np.mean(results, axis=0)[2] for column in columns.values() for results in column.values())
    errors = f"{outcomes[:, 2].sum()} wrong and {(1 - outcomes[:, 1]).sum()} unfinished in {len(outcomes):,} trials"
    checks.append(("No error rate exceeds δ", errors, worst_rate <= 0.05))
    return [(name, measured, "yes" if met else "no") for name, measured, met in checks]
