"""How a tally of shared items answers each question in `engine.claims`."""

import math
from typing import Any

import numpy as np

from shortlist.engine import claims
from shortlist.engine.claims import NOBODY, Claim
from shortlist.engine.evidence import bets
from shortlist.engine.evidence.bets import Sample
from shortlist.engine.items.accounts import work_out
from shortlist.engine.items.cells import SharedTally, cell_at, keep_cell
from shortlist.engine.items.certainty import holds_for_certain
from shortlist.engine.items.stakes import PRIOR
from shortlist.engine.items.wealth import RICH, Run, list_bound, new_purse
from shortlist.engine.jit import inner
from shortlist.engine.method import DONE, WAIT
from shortlist.engine.tally import FOLDED, PLANNED, SEEN, SURE, is_settled

claims.is_certain.register(SharedTally)(holds_for_certain)


@inner
def _needs_cells(tally: Any, claim: Claim) -> bool:
    """One candidate's results on items from a population are independent draws, so its moments will do."""
    return claim.other != NOBODY or tally.cells.head[0]["finite"]


@inner
def _differences(tally: Any, claim: Claim, run: Run) -> Sample:
    """A sub-Gaussian pair's leads over the level. The sigmas add, whatever the dependence."""
    sigma = tally.columns[claim.column]["sigma"] * (1 + claim.ratio)
    if run.count == 0 or math.isnan(run.total):
        return Sample(0.0, 0.0, 0.0, sigma)
    return Sample(float(run.count), run.total / run.count, 0.0, sigma)


@inner
def _count(tally: Any, view: int, candidate: int) -> int:
    moments = tally.moments[candidate, min(view, SEEN), 0]
    return tally.issued[candidate] if view == PLANNED else moments["n"] + moments["lost"]


@claims.outlook.register(SharedTally)
def _outlook(tally: Any, view: int, claim: Claim) -> tuple[float, float]:
    candidate, other = claim.candidate, claim.other
    # Only an item that both have counts, so the one behind goes next.
    share = 1.0 if other == NOBODY or tally.issued[candidate] <= tally.issued[other] else 0.0
    if holds_for_certain(tally, claim):
        return math.inf, share
    if not _needs_cells(tally, claim):
        return claims.independent_outlook(tally, view, claim)
    purse, prior = new_purse()["bets"], tally.cells.stakes[PRIOR]
    run = work_out(tally, claim, purse, RICH, True)
    if tally.columns[claim.column]["sigma"] > 0:
        hope = bets.ceiling(_differences(tally, claim, run), 0.0)
    else:
        richest = run.best
        for bet in range(len(prior)):
            richest = max(richest, purse[bet] / prior[bet])
        hope = math.log(richest)
    if view != SURE and run.count > 0 and run.best < RICH:
        hope *= min(_count(tally, view, candidate), _count(tally, view, candidate if other == NOBODY else other))
        hope /= run.count
    if view == SEEN:  # Results behind an open ticket are not in the cells yet.
        hope = max(hope, claims.independent_outlook(tally, view, claim)[0])
    return hope, share


@claims.evidence.register(SharedTally)
def _evidence(tally: Any, claim: Claim, enough: float) -> float:
    if holds_for_certain(tally, claim):
        return math.inf
    if not _needs_cells(tally, claim):
        return claims.lone_evidence(tally, claim)
    run = work_out(tally, claim, new_purse()["bets"], math.exp(min(enough + 1e-9, 700.0)), False)
    if tally.columns[claim.column]["sigma"] > 0:
        return bets.wealth(_differences(tally, claim, run), 0.0)[0]
    return math.log(run.best)


@claims.bound.register(SharedTally)
def _bound(tally: Any, candidate: int, column: int, side: int, needed: float) -> float:
    if tally.cells.head[0]["finite"]:
        return list_bound(tally, candidate, column, side, needed)
    return claims.independent_bound(tally, candidate, column, side, needed)


@claims.comparable_mean.register(SharedTally)
def _comparable_mean(tally: Any, candidate: int, column: int) -> float:
    """Takes off how much easier the candidate's items were, for the one who has seen the most."""
    cells, moments = tally.cells, tally.moments[candidate, SEEN, column]
    mean, pacer = moments["mean"], cells.head[0]["pacer"]
    if moments["lost"] and tally.columns[column]["sigma"] == 0 and claims.unknown_share(tally, candidate) == 0:
        # Only certainty is left, and that favours whoever leads with the lost cells in the middle of the range.
        middle = (tally.columns[column]["low"] + tally.columns[column]["high"]) / 2
        return mean + (middle - mean) * moments["lost"] / cells.head[0]["items"]
    count, most = _count(tally, SEEN, candidate), cells.tracks[pacer]["count"]
    if not 0 < count < most or math.isnan(cell_at(cells, pacer, count - 1, column)["running"]):
        return mean
    return mean - cell_at(cells, pacer, count - 1, column)["running"] + tally.moments[pacer, SURE, column]["mean"]


@claims.evidence_is_cheap.register(SharedTally)
def _evidence_is_cheap(tally: Any) -> bool:
    return True


@claims.has_items_left.register(SharedTally)
def _has_items_left(tally: Any, candidate: int) -> bool:
    return tally.issued[candidate] < tally.cells.head[0]["items"]


@claims.unknown_share.register(SharedTally)
def _unknown_share(tally: Any, candidate: int) -> float:
    head = tally.cells.head[0]
    return 1 - _count(tally, SEEN, candidate) / head["items"] if head["finite"] else 1.0


@claims.is_closed.register(SharedTally)
def _is_closed(tally: Any) -> bool:
    return tally.cells.head[0]["closed"]


@claims.keep.register(SharedTally)
def _keep(tally: Any, events: int, candidate: int, position: int, metrics: np.ndarray) -> None:
    if events & FOLDED:
        keep_cell(tally, events, candidate, position, metrics)


@claims.offer.register(SharedTally)
def _offer(tally: Any, choice: int) -> int:
    head = tally.cells.head[0]
    if choice >= 0 and tally.issued[choice] >= head["items"]:
        choice = WAIT
    if choice == WAIT and is_settled(tally) and not (head["needs_lost"] and head["lost"] > 0):
        choice = DONE  # There is nothing to wait for.
    # A late result may still change the answer, but never reopens the study.
    head["closed"] |= choice == DONE
    return DONE if head["closed"] else choice
