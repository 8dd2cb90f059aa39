"""The counts and moments of each candidate's scores, which every method shares.

They are kept twice. `SEEN` has every result told, and guides sampling. `SURE` has only the longest run of
tickets, in the order asked, with none open, and proofs use nothing else: fast results may be good ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from shortlist.engine.evidence.bets import Sample
from shortlist.engine.evidence.prior import ODDS, pair_prior
from shortlist.engine.jit import inner, record_type
from shortlist.engine.regions.shapes import NoShapes, new_shapes
from shortlist.question.metrics import Bounded, SubGaussian
from shortlist.question.problem import Problem
from shortlist.question.scores import Score

# Views of the results. PLANNED is SEEN, as if open tickets will turn out like the rest.
SURE, SEEN, PLANNED = 0, 1, 2
ABOVE, BELOW = 1, -1
# Column 0 is the objective, column 1 + l is limit l, and any after those serve regions and display.
OBJECTIVE = 0

# What has just happened to a ticket, as flags.
STARTED = 0  # None has been issued yet.
ISSUED = 1
HEARD = 2  # Its outcome is known.
FOLDED = 4  # So is that of every earlier ticket.
LOST = 8  # The outcome is that there is no result.
LATE = 16  # This result replaces a loss.
# A batch of results that were assigned elsewhere is evidence only as a whole. See docs/proofs/observe.md.
QUIET = 32  # The tally counts this row, and the method is not told.
REVISED = 64  # The tally has counted a whole batch. Each candidate in it comes with this alone, and then with FOLDED.

HEAD = record_type(seed="i8", issued="i8", heard="i8", folded="i8")
COLUMN = record_type(
    low="f8", high="f8", sigma="f8", cut="f8", value="f8", unit="f8", prior=("f8", (len(ODDS), len(ODDS)))
)
# The exact mean is `mean + carry`. Without the carry, small steps from a large mean would be rounded away.
MOMENTS = record_type(n="i8", lost="i8", mean="f8", carry="f8", squares="f8")


class Tally(NamedTuple):
    head: np.ndarray  # One HEAD.
    columns: np.ndarray  # A COLUMN for each score. Its `value` is that of the result being recorded.
    weights: np.ndarray  # [column, metric]
    issued: np.ndarray  # [candidate]
    moments: np.ndarray  # [candidate, SURE or SEEN, column]
    shapes: Any = NoShapes()  # The `Shapes` of the limits that are regions, if there are any.


def layout(problem: Problem) -> tuple[list[Score], list[tuple[int, int]]]:
    """The score in each column, and for each metric the column and sign that give it back."""
    scores = [problem.objective, *(requirement.score for requirement in problem.requirements)]
    places = []
    for name, metric in problem.metrics.items():
        unit = tuple(float(other == name) for other in problem.metrics)
        plain = [score.weights if score.cut is None else () for score in scores]
        if unit in plain:
            places.append((plain.index(unit), 1))
        elif (negated := tuple(-weight for weight in unit)) in plain:
            places.append((plain.index(negated), -1))
        else:
            places.append((len(scores), 1))
            if isinstance(metric, Bounded):
                scores.append(Score(unit, metric.low, metric.high))
            else:
                scores.append(Score(unit, sigma=metric.sigma if isinstance(metric, SubGaussian) else math.inf))
    faces = dict.fromkeys(face for rule in problem.requirements for face in rule.faces if face not in scores)
    return [*scores, *faces], places


def _columns(problem: Problem, scores: list[Score]) -> np.ndarray:
    question, count = problem.question, len(problem.candidates)
    top = getattr(question, "top", 1)
    # For each column with claims on pairs: the gap that does not matter, and how many face each pick or control.
    contests = {OBJECTIVE: (getattr(question, "tolerance", 0) or 0, max(count - top, 1) / top)}
    for index, rule in enumerate(problem.requirements, 1):
        if rule.limit.control:
            contests[index] = (0, max(count - 1, 1))
    columns = np.zeros(len(scores), COLUMN)
    for index, score in enumerate(scores):
        unit = 2 * score.sigma or score.high - score.low
        prior = pair_prior(contests[index][0] / unit, contests[index][1]) if index in contests else 0
        columns[index] = (
            score.low,
            score.high,
            score.sigma,
            np.nan if score.cut is None else score.cut,
            0,
            unit,
            prior,
        )
    return columns


def new_tally(problem: Problem) -> Tally:
    scores, places = layout(problem)
    count = len(problem.candidates)
    return Tally(
        head=np.array([(problem.seed, 0, 0, 0)], HEAD),
        columns=_columns(problem, scores),
        weights=np.array([score.weights for score in scores], float),
        issued=np.zeros(count, np.int64),
        moments=np.zeros((count, 2, len(scores)), MOMENTS),
        shapes=new_shapes(problem, scores, places) if any(rule.region for rule in problem.requirements) else NoShapes(),
    )


@inner
def _add(cell: np.void, events: int, value: float) -> None:
    if events & LOST:
        cell["lost"] += 1
        return
    if events & LATE:
        cell["lost"] -= 1
    cell["n"] += 1
    before = cell["mean"]
    change = value - before - cell["carry"]
    step = change / cell["n"] + cell["carry"]
    cell["mean"] = before + step
    cell["carry"] = step - (cell["mean"] - before)
    cell["squares"] += change * change * (1 - 1 / cell["n"])


@inner
def add_score(tally: Tally, events: int, candidate: int, column: int, value: float) -> None:
    if events & HEARD:
        _add(tally.moments[candidate, SEEN, column], events, value)
    if events & FOLDED:
        _add(tally.moments[candidate, SURE, column], events, value)


@inner
def count_in(tally: Tally, events: int, candidate: int, metrics: np.ndarray) -> None:
    head = tally.head[0]
    if events & ISSUED:
        head["issued"] += 1
        tally.issued[candidate] += 1
    if not events & (HEARD | FOLDED):
        return
    if not events & LATE:
        head["heard"] += (events & HEARD) != 0
        head["folded"] += (events & FOLDED) != 0
    for index in range(len(tally.columns)):
        column = tally.columns[index]
        value = 0.0
        for metric in range(len(metrics)):
            value += tally.weights[index, metric] * metrics[metric]
        if not math.isnan(column["cut"]):
            value = 1.0 if value >= column["cut"] else 0.0
        column["value"] = min(max(value, column["low"]), column["high"])  # Rounding may step outside.
        add_score(tally, events, candidate, index, column["value"])


@inner
def is_settled(tally: Tally) -> bool:
    """Whether no ticket is open, so that the views agree."""
    return tally.head[0]["issued"] == tally.head[0]["folded"]


@inner
def scale_of(tally: Tally, column: int) -> float:
    """The score's sigma, or else the width of its range."""
    kind = tally.columns[column]
    return kind["sigma"] if kind["sigma"] > 0 else kind["high"] - kind["low"]


@inner
def edge(tally: Tally, column: int, side: int) -> float:
    """The value from which a sample for this side is measured: a level is `side * (value - edge)`."""
    kind = tally.columns[column]
    if kind["sigma"] > 0:
        return 0.0
    return kind["low"] if side == ABOVE else kind["high"]


@inner
def sample(tally: Tally, view: int, candidate: int, column: int, side: int) -> Sample:
    """A candidate's scores, for a claim that their mean is on `side` of a level. Losses sit on the edge."""
    cell = tally.moments[candidate, min(view, SEEN), column]
    sigma = tally.columns[column]["sigma"]
    heard = cell["n"] + cell["lost"]
    if cell["n"] == 0 or (sigma > 0 and cell["lost"] > 0):
        # Without a range, a lost value could be anything: nothing is known until it is told.
        return Sample(0.0 if sigma > 0 else float(heard), 0.0, 0.0, sigma)
    n = float(tally.issued[candidate] if view == PLANNED else heard)
    mean = side * (cell["mean"] - edge(tally, column, side) + cell["carry"])
    if sigma > 0:
        return Sample(n, mean, 0.0, sigma)
    if mean < 1e-140:  # Its square would underflow, and hide the variance.
        return Sample(n, 0.0, 0.0, 0.0)
    return Sample(n, mean * (cell["n"] / heard), mean + cell["squares"] / (cell["n"] * mean), 0.0)
