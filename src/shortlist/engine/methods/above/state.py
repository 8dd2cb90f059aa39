"""The method's state."""

from typing import NamedTuple

import numpy as np

from shortlist.engine.claims import Claim, about_one
from shortlist.engine.items import tally_for
from shortlist.engine.jit import inner, record_type
from shortlist.engine.limits import Limits, new_limits
from shortlist.engine.methods.many.estimates import new_norms
from shortlist.engine.methods.many.pool import Pool, new_pool
from shortlist.engine.methods.many.step_up import StepUp, new_step_up
from shortlist.engine.ranking import new_ranking
from shortlist.engine.tally import ABOVE, OBJECTIVE, Tally
from shortlist.question.problem import Problem
from shortlist.question.questions import Above

HEAD = record_type(
    threshold="f8",  # As a score.
    delta="f8",
    steps_up="?",  # Whether more hits lower the evidence that each needs, as the false discovery rate allows.
    count="i8",  # The hits at which the study ends.
    hits="i8",
    settled="i8",  # The hits, and the candidates proven not to be one.
    hope="f8",  # The standard errors of optimism.
)

# What is proven of a candidate.
UNSETTLED, HIT, RULED_OUT = range(3)
# A hit keeps the `evidence` of its weakest `column` and what it `needed`. One that is proven short of the
# threshold keeps that `evidence`.
ROW = record_type(fate="i4", column="i4", evidence="f8", needed="f8", retry="f8")


class AboveState(NamedTuple):
    tally: Tally
    limits: Limits
    pool: Pool
    norms: np.ndarray
    head: np.ndarray
    rows: np.ndarray  # [place]
    rule: StepUp  # Over places.
    queue: np.ndarray  # The places, ranked by how few evaluations might make a hit of them.


def controls_fdr(problem: Problem) -> bool:
    """On shared items the step-up rule has no proof, so there the family-wise rate is controlled."""
    return isinstance(problem.question, Above) and problem.question.control == "fdr" and problem.items is None


def start(problem: Problem) -> AboveState:
    question, count = problem.question, len(problem.candidates)
    assert isinstance(question, Above)
    head = np.zeros(1, HEAD)
    head["threshold"] = problem.to_score(question.threshold)
    head["delta"] = problem.delta
    head["steps_up"] = controls_fdr(problem)
    head["count"] = question.count or count
    return AboveState(
        tally_for(problem),
        new_limits(problem),
        new_pool(problem),
        new_norms(problem),
        head,
        np.zeros(count, ROW),
        new_step_up(count),
        new_ranking(count),
    )


@inner
def hit_claim(state: AboveState, candidate: int, column: int) -> Claim:
    """One of the claims that make a hit: past the threshold, or within the limit in this column."""
    level = state.head[0]["threshold"] if column == OBJECTIVE else state.limits.rules[column - 1]["level"]
    return about_one(candidate, column, ABOVE, level)


@inner
def is_at_stake(state: AboveState, column: int) -> bool:
    """False for a limit that the declared range already keeps."""
    return column == OBJECTIVE or not state.limits.rules[column - 1]["always"]


@inner
def is_done(state: AboveState) -> bool:
    head = state.head[0]
    return head["hits"] >= head["count"] or head["settled"] == len(state.rows)
