"""Reads verdicts, a best guess and the provable tolerance off the state, without changing it."""

import math

import numpy as np

from shortlist.engine import method
from shortlist.engine.attempts import least_level
from shortlist.engine.claims import NOBODY
from shortlist.engine.intervals import objective_floors
from shortlist.engine.jit import inner, kernel
from shortlist.engine.limits import NEAR, OPEN, OVER, WITHIN, deciding_limit, looks_within, proven_standing
from shortlist.engine.method import FINDING, Findings
from shortlist.engine.methods.best.favourites import EitherWay, evidence_either_way
from shortlist.engine.methods.best.state import BestState, outscored_claim
from shortlist.engine.tally import OBJECTIVE, SEEN
from shortlist.question.problem import Problem

# How good a candidate's case for the limits is.
_OUT, _LOOKS_OUT, _LOOKS_WITHIN, _PROVEN_WITHIN = range(4)


def findings(problem: Problem, state: BestState) -> Findings:
    proven = bool(state.head["done"][0])
    ranked, cases = _ranked(problem, state)
    if proven:
        picks = ranked[np.isin(ranked, state.picks)]
    else:
        has_results = state.tally.moments["n"][ranked, SEEN, OBJECTIVE] > 0
        picks = ranked[(cases >= _LOOKS_WITHIN) & has_results][: len(state.picks)]
    rows = np.zeros(len(state.rows), FINDING)
    _judge(state, picks, rows)
    if proven:
        return Findings(True, picks.tolist(), rows)
    return Findings(False, picks.tolist(), rows, *_provable(state, ranked, cases))


def progress(problem: Problem, state: BestState) -> float | None:
    if state.head["done"][0]:
        return float(state.head["tolerance"][0])
    if state.tally.head["folded"][0] < len(state.rows):  # Too early to be worth a scan of every candidate.
        return None
    return _provable(state, *_ranked(problem, state))[0]


def _ranked(problem: Problem, state: BestState) -> tuple[np.ndarray, np.ndarray]:
    """The candidates by lower bound, best first, and each one's case for the limits."""
    means = state.tally.moments["mean"][:, SEEN, OBJECTIVE]
    ranked = np.lexsort((-means, -objective_floors(problem, state.tally)))
    cases = np.empty(len(ranked), np.int64)
    _grade(state, cases)
    return ranked, cases[ranked]


def _provable(state: BestState, ranked: np.ndarray, cases: np.ndarray) -> tuple[float | None, list[int] | None]:
    picks = ranked[cases == _PROVEN_WITHIN][: len(state.picks)]
    if len(picks) < len(state.picks):
        return None, None
    tolerance = _least_tolerance(state, picks, ranked[(cases != _OUT) & ~np.isin(ranked, picks)])
    column = state.tally.columns[OBJECTIVE]
    # A tolerance as wide as the range says nothing.
    return (tolerance, picks.tolist()) if tolerance < column["high"] - column["low"] else (None, None)


@kernel
def _grade(state: BestState, cases: np.ndarray) -> None:
    for candidate in range(len(cases)):
        standing = proven_standing(state.limits, candidate)
        if standing == OPEN:
            cases[candidate] = _LOOKS_WITHIN if looks_within(state.tally, state.limits, candidate) else _LOOKS_OUT
        else:
            cases[candidate] = _PROVEN_WITHIN if standing == WITHIN else _OUT


@inner
def _evidence(state: BestState, rival: int, pick: int, tolerance: float, enough: float) -> float:
    return evidence_either_way(state.favourites, state.tally, outscored_claim(rival, pick, tolerance), enough)


@inner
def _kept_evidence(state: BestState, rival: int, pick: int) -> float:
    """The evidence with which this pair was proven earlier, or 0."""
    seat = state.rows[pick]["seat"]
    return state.pairs[rival, seat]["evidence"] if seat >= 0 and state.pairs[rival, seat]["pick"] == pick else 0.0


@kernel
def _least_tolerance(state: BestState, picks: np.ndarray, rivals: np.ndarray) -> float:
    least, needed = state.head[0]["tolerance"], state.head[0]["pair_needed"]
    either_way = EitherWay(state.tally.columns, state.tally, state.favourites)
    for rival in rivals:
        for pick in picks[::-1]:
            if _kept_evidence(state, rival, pick) <= 0 and least < math.inf:
                least = least_level(either_way, outscored_claim(rival, pick, least), needed)
    return least


@inner
def _note(row: np.void, claim: int, subject: int, found: float, needed: float) -> None:
    row["claim"], row["subject"], row["evidence"], row["needed"] = claim, subject, found, needed


@kernel
def _judge(state: BestState, picks: np.ndarray, rows: np.ndarray) -> None:
    head, tally = state.head[0], state.tally
    pair_needed = head["pair_needed"] if head["done"] else head["any_pair_needed"]
    full = len(picks) == len(state.picks)
    can_outscore = full
    for pick in picks:
        can_outscore &= proven_standing(state.limits, pick) == WITHIN
        rows[pick]["verdict"] = method.PICKED

    for candidate in range(len(rows)):
        row, standing = rows[candidate], proven_standing(state.limits, candidate)
        limit, aim, found = deciding_limit(tally, state.limits, candidate)
        is_pick = row["verdict"] == method.PICKED
        if limit >= 0 and (is_pick or aim != WITHIN or not full):
            claim = method.IS_WITHIN if aim == WITHIN else method.IS_OVER if aim == OVER else method.IS_NEAR
            _note(row, claim, limit, found, head["limit_needed"])
        if standing in (OVER, NEAR):
            row["verdict"] = method.OVER_LIMIT if standing == OVER else method.NEAR_LIMIT
        elif full and not is_pick:
            hardest, least = NOBODY, math.inf
            for pick in picks:
                claim_found = _evidence(state, candidate, pick, head["tolerance"], math.inf)
                claim_found = max(claim_found, _kept_evidence(state, candidate, pick))
                if claim_found <= least:
                    hardest, least = pick, claim_found
            if can_outscore and least >= pair_needed:
                row["verdict"] = method.OUTSCORED
            if row["claim"] == method.NO_CLAIM or least / pair_needed >= min(1.0, found / head["limit_needed"]):
                _note(row, method.OUTSCORED_BY, hardest, least, pair_needed)

    for pick in picks:
        row = rows[pick]
        if not head["done"]:
            row["verdict"] = method.UNDECIDED
        if not head["done"] and proven_standing(state.limits, pick) != WITHIN:
            continue
        # A pick that is within the limits is as sure as its closest contest. Once all are proven, their evidence
        # is much the same, so the closest is the best rival.
        closest = math.inf
        for rival in range(len(rows)):
            if rows[rival]["claim"] == method.OUTSCORED_BY and rows[rival]["subject"] == pick:
                found = rows[rival]["evidence"]
                distance = -tally.moments[rival, SEEN, OBJECTIVE]["mean"] if head["done"] else found
                if distance <= closest:
                    closest = distance
                    _note(row, method.OUTSCORES, rival, found, pair_needed)
