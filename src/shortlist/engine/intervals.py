"""Intervals for the means, which hold for all candidates, metrics and moments together."""

import math

import numpy as np

from shortlist.engine.claims import bound
from shortlist.engine.jit import kernel
from shortlist.engine.tally import ABOVE, BELOW, Tally, layout
from shortlist.question.problem import Problem
from shortlist.question.scores import Score


def intervals(problem: Problem, tally: Tally, candidates: np.ndarray) -> np.ndarray:
    """The [candidate, column, low or high] ends of the score intervals. They are infinite where unknown."""
    return _ends(problem, tally, candidates, len(tally.columns), 2)


def objective_floors(problem: Problem, tally: Tally) -> np.ndarray:
    """The low end of each candidate's interval for the objective."""
    return _ends(problem, tally, np.arange(len(problem.candidates)), 1, 1)[:, 0, 0]


def _ends(problem: Problem, tally: Tally, candidates: np.ndarray, columns: int, sides: int) -> np.ndarray:
    # Columns that are the same sum, up to sign, have the same interval.
    shown = len({_identity(score) for score in layout(problem)[0] if score.sigma < math.inf})
    needed = math.log(2 * len(problem.candidates) * shown / problem.delta)
    ends = np.empty((len(candidates), columns, sides))
    _fill(tally, np.ascontiguousarray(candidates, np.int64), needed, ends)
    return ends


def _identity(score: Score) -> object:
    return score if score.cut is not None else max(score.weights, tuple(-weight for weight in score.weights))


@kernel
def _fill(tally: Tally, candidates: np.ndarray, needed: float, ends: np.ndarray) -> None:
    for row in range(ends.shape[0]):
        for column in range(ends.shape[1]):
            for end in range(ends.shape[2]):
                side = BELOW if end else ABOVE
                if tally.columns[column]["sigma"] < math.inf:
                    ends[row, column, end] = bound(tally, candidates[row], column, side, needed)
                else:
                    ends[row, column, end] = -side * math.inf
