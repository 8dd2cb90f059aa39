"""The method's state, and the evidence that each kind of claim needs."""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.claims import NOBODY, Claim
from shortlist.engine.items import tally_for
from shortlist.engine.jit import inner, record_type
from shortlist.engine.limits import Limits, new_limits
from shortlist.engine.methods.best import favourites
from shortlist.engine.methods.best.favourites import Favourites
from shortlist.engine.ranking import new_ranking
from shortlist.engine.tally import BELOW, OBJECTIVE, Tally
from shortlist.question.problem import Problem
from shortlist.question.questions import Best

HEAD = record_type(
    tolerance="f8",
    limit_needed="f8",  # Log evidence for one side of one limit,
    pair_needed="f8",  # for a pair in the final answer,
    any_pair_needed="f8",  # and for a pair in an undecided one.
    even="?",
    done="?",
    next_guess="i8",  # The number of outcomes heard at which the picks are guessed again.
)
# `seat` is a pick's place in `picks`, or -1. `task` is the claim to work on: a limit, or limits + a seat.
ROW = record_type(seat="i4", task="i4", beaten="?", merit="f8")
# The claim that `pick`, in one seat, outscores one candidate.
PAIR = record_type(pick="i8", evidence="f8", retry="f8")


class BestState(NamedTuple):
    tally: Tally
    limits: Limits
    head: np.ndarray
    picks: np.ndarray  # The guess: a candidate, or NOBODY, for each seat.
    rows: np.ndarray  # [candidate]
    pairs: np.ndarray  # [candidate, seat]
    queue: np.ndarray  # The candidates, ranked by how much their task needs an evaluation.
    favourites: Favourites


def risky_pairs(question: Best, count: int, ties_end: bool) -> int:
    """The most pairs that could make a final answer wrong, whatever the true means. See docs/proofs/best.md.

    `ties_end` says that an exact tie can be proven without a tolerance, as on a full grid of items.
    """
    top = question.top
    if any(question.margins):
        return count * (count - 1) // 2
    if not question.limits or not (question.tolerance or ties_end):
        return top * (count - top)
    within = np.arange(top, count + 1)
    return int(np.max(top * (within - top) + (within - top + 1) * (count - within)))


def start(problem: Problem) -> BestState:
    question = problem.question
    assert isinstance(question, Best)
    count, top, limits = len(problem.candidates), question.top, len(problem.requirements)
    share = problem.delta / 2 if limits and top < count else problem.delta
    all_pairs, named_share = count * (count - 1) / 2, 0.0
    if not limits and problem.items is None and favourites.are_worthwhile(count, top, question.tolerance):
        # In an undecided answer a favourite may be said to outscore anyone, which multiplies its pairs too.
        all_pairs, named_share = (count - top) * (count - 1), favourites.SHARE * share
    order_share = share - named_share
    head = np.zeros(1, HEAD)
    head["tolerance"] = question.tolerance
    head["limit_needed"] = math.log(max(count * limits, 1) / share)
    head["pair_needed"] = math.log(max(risky_pairs(question, count, problem.scope == "items"), 1) / order_share)
    head["any_pair_needed"] = math.log(max(all_pairs, 1) / order_share)
    head["even"] = problem.method == "uniform"

    tally = tally_for(problem)
    state = BestState(
        tally=tally,
        limits=new_limits(problem),
        head=head,
        picks=np.full(top, NOBODY, np.int64),
        rows=np.zeros(count, ROW),
        pairs=np.zeros((count, top), PAIR),
        queue=new_ranking(count),
        favourites=favourites.new_favourites(tally, top, head["pair_needed"][0], named_share),
    )
    state.rows["seat"] = -1
    state.pairs["pick"] = NOBODY
    return state


@inner
def outscored_claim(rival: int, pick: int, tolerance: float) -> Claim:
    return Claim(rival, OBJECTIVE, BELOW, tolerance, pick, 1.0)
