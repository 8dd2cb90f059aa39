"""Withholds every proof once the results refute a declared sigma. See docs/proofs/evidence.md#a-refuted-sigma."""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.method import FINDING, Findings
from shortlist.engine.tally import SURE, Tally, layout
from shortlist.phrases import counted, short
from shortlist.question.metrics import SubGaussian
from shortlist.question.problem import Problem

# The chance that a study whose sigmas are true is ever refuted.
FALSE_ALARM = 1e-4


class Refutation(NamedTuple):
    """The candidate whose results spread the furthest past a sigma."""

    metric: str
    sigma: float
    candidate: str
    results: int
    deviation: float

    def __str__(self) -> str:
        return (
            f"{self.metric} is declared with sigma {self.sigma:g}, and the {counted(self.results, 'result')} of "
            f"{short(self.candidate)} have a standard deviation of {self.deviation:.3g}"
        )


def voiding(problem: Problem, tally: Tally) -> Refutation | None:
    """The papers' methods stop as printed, and their own experiments break their sigma. There it is only noted."""
    return refutation(problem, tally) if problem.proves_from_totals else None


def refutation(problem: Problem, tally: Tally) -> Refutation | None:
    columns = {name: column for name, (column, _) in zip(problem.metrics, layout(problem)[1], strict=True)}
    sigmas = {name: kind.sigma for name, kind in problem.metrics.items() if isinstance(kind, SubGaussian)}
    sigmas = {name: sigma for name, sigma in sigmas.items() if name in problem.metrics_in_proofs}
    for name, sigma in sigmas.items():
        cells = tally.moments[:, SURE, columns[name]]
        freedom = np.maximum(cells["n"] - 1.0, 1.0)
        deviations = np.sqrt(cells["squares"] / freedom)
        ratios = np.clip(deviations / sigma, 1.0, 1e100) ** 2
        surprise = freedom * (ratios - 1 - np.log(ratios)) / 2 - np.log(freedom * (freedom + 1))
        worst = int(surprise.argmax())
        if surprise[worst] >= math.log(len(cells) * len(sigmas) / FALSE_ALARM):
            return Refutation(name, sigma, problem.candidates[worst], int(cells["n"][worst]), deviations[worst])
    return None


def withheld(problem: Problem, findings: Findings) -> Findings:
    """No verdict and no hit. A pick is only a guess."""
    rows = np.zeros(len(findings.rows), FINDING)
    rows["evidence"] = rows["needed"] = np.nan
    return Findings(False, [] if problem.question.kind == "above" else findings.picks, rows)
