"""The evidence for one claim about true means. Methods reach the tally's evidence only through here.

The bodies here are for independent draws. `engine.items` registers those for shared items.
"""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.evidence import bets, pairs
from shortlist.engine.evidence.bets import Sample
from shortlist.engine.jit import inner, interface
from shortlist.engine.regions.evidence import EVIDENCE, OUTLOOK, is_region, measure
from shortlist.engine.tally import SEEN, SURE, Tally, edge, sample

NOBODY = -1


class Claim(NamedTuple):
    """In one column: the candidate's mean - ratio * (the other's mean) is on `side` of `level`.

    In the column of a region, ABOVE claims that the candidate's means are inside it, and BELOW outside.
    """

    candidate: int
    column: int
    side: int
    level: float
    other: int  # NOBODY, for a claim about one mean.
    ratio: float


@inner
def about_one(candidate: int, column: int, side: int, level: float) -> Claim:
    return Claim(candidate, column, side, level, NOBODY, 0.0)


@inner
def _own_sample(tally: Tally, view: int, claim: Claim) -> tuple[Sample, float]:
    """The claim as: the candidate's sample has a mean above a level."""
    candidate, column, side, level, _, _ = claim
    return sample(tally, view, candidate, column, side), side * (level - edge(tally, column, side))


@inner
def _both_samples(tally: Tally, others: Tally, view: int, claim: Claim) -> tuple[Sample, Sample, float]:
    """The claim as: two samples' means add up to more than a span. The other's results come from `others`."""
    _, column, side, _, other, ratio = claim
    first, span = _own_sample(tally, view, claim)
    second = bets.scaled(sample(others, view, other, column, -side), ratio)
    return first, second, span + side * ratio * edge(tally, column, -side)


@inner
def pair_outlook(tally: Tally, others: Tally, view: int, claim: Claim) -> tuple[float, float]:
    value, share = pairs.pair_ceiling(*_both_samples(tally, others, view, claim))
    own, other = tally.issued[claim.candidate], others.issued[claim.other]
    if own == 0 or other == 0:
        return value, 1.0 if own == 0 else 0.0
    return value, share if share >= 0 else other / (own + other)


@inner
def pair_evidence(tally: Tally, others: Tally, claim: Claim, enough: float) -> float:
    first, second, span = _both_samples(tally, others, SURE, claim)
    column = tally.columns[claim.column]
    return pairs.pair_wealth(first, second, span, column["prior"], column["unit"], enough)


@inner
def independent_outlook(tally: Tally, view: int, claim: Claim) -> tuple[float, float]:
    """A cheap ceiling on the log evidence, and the share of new evaluations that the candidate should get."""
    if claim.other != NOBODY:
        return pair_outlook(tally, tally, view, claim)
    if is_region(tally.shapes, claim.column):
        return measure(tally.shapes, tally, OUTLOOK, view, claim.candidate, claim.column, claim.side), 1.0
    return bets.ceiling(*_own_sample(tally, view, claim)), 1.0


@inner
def lone_evidence(tally: Tally, claim: Claim) -> float:
    if is_region(tally.shapes, claim.column):
        return measure(tally.shapes, tally, EVIDENCE, SURE, claim.candidate, claim.column, claim.side)
    own, level = _own_sample(tally, SURE, claim)
    return -math.inf if own.n == 0 and own.sigma > 0 else bets.wealth(own, level)[0]


@interface
def evidence(tally: Tally, claim: Claim, enough: float) -> float:
    """The log evidence that proofs use, erring low. It may stop counting once it has `enough`."""
    return lone_evidence(tally, claim) if claim.other == NOBODY else pair_evidence(tally, tally, claim, enough)


@inner
def independent_bound(tally: Tally, candidate: int, column: int, side: int, needed: float) -> float:
    """The value that the candidate's mean is proven to be on `side` of, with `needed` log evidence."""
    return edge(tally, column, side) + side * bets.floor(sample(tally, SURE, candidate, column, side), needed)


# On shared items `outlook` also brings the claim's bets up to date, so call it only within a step.
outlook = interface(independent_outlook)
bound = interface(independent_bound)


@interface
def evidence_is_cheap(tally: Tally) -> bool:
    """Whether `evidence` costs no more than `outlook`, when it follows it."""
    return False


@interface
def is_certain(tally: Tally, claim: Claim) -> bool:
    """Whether the claim holds whatever the cells not yet known turn out to be."""
    return False


@interface
def comparable_mean(tally: Tally, candidate: int, column: int) -> float:
    """An estimate of the mean for guessing who leads whom. It proves nothing."""
    return tally.moments[candidate, SEEN, column]["mean"]


@interface
def has_items_left(tally: Tally, candidate: int) -> bool:
    return True


@interface
def unknown_share(tally: Tally, candidate: int) -> float:
    """The share of the candidate's mean that its outcomes leave open. It scales the variance of a guess."""
    return 1.0


@inner
def is_spent(tally: Tally, claim: Claim) -> bool:
    """Whether no further ticket can add to the claim's evidence."""
    return not (
        has_items_left(tally, claim.candidate) or (claim.other != NOBODY and has_items_left(tally, claim.other))
    )


@interface
def is_closed(tally: Tally) -> bool:
    """Whether the items have run out for good, so that only late results can still come."""
    return False


@interface
def keep(tally: Tally, events: int, candidate: int, position: int, metrics: np.ndarray) -> None:
    """Keeps what the evidence needs of a ticket, beyond the moments that have just been counted."""


@interface
def offer(tally: Tally, choice: int) -> int:
    """A method's choice as the study takes it. Choosing a candidate with no item left means: wait, or end undecided."""
    return choice
