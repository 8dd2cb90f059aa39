"""The evidence for one claim about true means. Methods reach the tally's evidence only through here."""

import math
from typing import NamedTuple

from shortlist.engine.evidence import bets, pairs
from shortlist.engine.evidence.bets import Sample
from shortlist.engine.jit import inner
from shortlist.engine.regions.evidence import EVIDENCE, OUTLOOK, is_region, measure
from shortlist.engine.tally import SURE, Tally, edge, sample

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
def _samples(tally: Tally, view: int, claim: Claim) -> tuple[Sample, Sample, float]:
    """The claim as: the first sample's mean plus the second's exceeds a span."""
    candidate, column, side, level, other, ratio = claim
    first = sample(tally, view, candidate, column, side)
    span = side * (level - edge(tally, column, side))
    if other == NOBODY:
        return first, first, span
    second = bets.scaled(sample(tally, view, other, column, -side), ratio)
    return first, second, span + side * ratio * edge(tally, column, -side)


@inner
def outlook(tally: Tally, view: int, claim: Claim) -> tuple[float, float]:
    """A cheap ceiling on the log evidence, and the share of new evaluations that the candidate should get."""
    if is_region(tally.shapes, claim.column):
        return measure(tally.shapes, tally, OUTLOOK, view, claim.candidate, claim.column, claim.side), 1.0
    first, second, span = _samples(tally, view, claim)
    if claim.other == NOBODY:
        return bets.ceiling(first, span), 1.0
    value, share = pairs.pair_ceiling(first, second, span)
    own, other = tally.issued[claim.candidate], tally.issued[claim.other]
    if own == 0 or other == 0:
        return value, 1.0 if own == 0 else 0.0
    return value, share if share >= 0 else other / (own + other)


@inner
def evidence(tally: Tally, claim: Claim, enough: float) -> float:
    """The log evidence that proofs use, erring low. It may stop counting once it has `enough`."""
    if is_region(tally.shapes, claim.column):
        return measure(tally.shapes, tally, EVIDENCE, SURE, claim.candidate, claim.column, claim.side)
    first, second, span = _samples(tally, SURE, claim)
    if claim.other != NOBODY:
        return pairs.pair_wealth(first, second, span, enough)
    if first.n == 0 and first.sigma > 0:
        return -math.inf
    return bets.wealth(first, span)[0]


@inner
def bound(tally: Tally, candidate: int, column: int, side: int, needed: float) -> float:
    """The value that the candidate's mean is proven to be on `side` of, with `needed` log evidence."""
    return edge(tally, column, side) + side * bets.floor(sample(tally, SURE, candidate, column, side), needed)
