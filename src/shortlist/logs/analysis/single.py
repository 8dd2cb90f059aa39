"""Evidence about one candidate's mean, for many candidates at once. It never leans on another's rows."""

import math
from collections.abc import Collection

import numpy as np

from shortlist.engine import claims
from shortlist.engine.evidence import bets
from shortlist.engine.jit import kernel
from shortlist.engine.tally import ABOVE, SURE, Tally, edge, sample

_HALVINGS = 24


@kernel
def _fill_evidence(tally: Tally, who: np.ndarray, column: int, side: int, best_bet: bool, values: np.ndarray) -> None:
    """Replaces each level in `values` with the log evidence for it."""
    for index in range(len(who)):
        results = sample(tally, SURE, who[index], column, side)
        level = side * (values[index] - edge(tally, column, side))
        if results.n == 0 and results.sigma > 0:
            values[index] = -math.inf
        else:
            values[index] = bets.ceiling(results, level) if best_bet else bets.wealth(results, level)[0]


@kernel
def _fill_bounds(tally: Tally, who: np.ndarray, column: int, side: int, needed: float, values: np.ndarray) -> None:
    for index in range(len(who)):
        values[index] = claims.bound(tally, who[index], column, side, needed)


@kernel
def _fill_region_evidence(tally: Tally, column: int, side: int, values: np.ndarray) -> None:
    for candidate in range(len(values)):
        values[candidate] = claims.evidence(tally, claims.about_one(candidate, column, side, 0.0), math.inf)


class Betting:
    """The engine's evidence. It holds at every number of rows at once, so however that number was chosen."""

    is_certain = False
    _best_bet = False

    def __init__(self, tally: Tally) -> None:
        self.tally = tally

    def evidence(self, who: np.ndarray, column: int, side: int, levels: np.ndarray | float) -> np.ndarray:
        """The log evidence that each one's mean is on `side` of its level."""
        values = np.array(np.broadcast_to(levels, who.shape), float)
        _fill_evidence(self.tally, np.array(who, np.int64), column, side, self._best_bet, values)
        return np.where(np.isnan(values), -np.inf, values)

    def bounds(self, who: np.ndarray, column: int, side: int, needed: float) -> np.ndarray:
        """The value that each one's mean is on `side` of, with `needed` log evidence."""
        values = np.empty(len(who))
        _fill_bounds(self.tally, np.array(who, np.int64), column, side, needed, values)
        return values

    def region_evidence(self, column: int, side: int) -> np.ndarray:
        """For each candidate, that its means are inside the column's region (ABOVE) or outside it."""
        values = np.empty(len(self.tally.issued))
        _fill_region_evidence(self.tally, column, side, values)
        return values

    def clearance(self, column: int) -> float:
        """How far to move a level, so that a mean exactly on it does not pass."""
        return 0.0

    def worst_means(self, who: np.ndarray, column: int, side: int) -> np.ndarray:
        """The means, with each lost result at the edge that counts against a claim on this side."""
        cells = self.tally.moments[who, SURE, column]
        worst = self.tally.columns[column]["low" if side == ABOVE else "high"]
        share = cells["lost"] / np.maximum(cells["n"] + cells["lost"], 1)
        return cells["mean"] + share * (np.where(share > 0, worst, cells["mean"]) - cells["mean"])


class FixedSize(Betting):
    """Sharper, for numbers of rows that did not depend on the results. The evidence is -log of a p-value."""

    _best_bet = True

    def __init__(self, tally: Tally, two_valued: Collection[int]) -> None:
        super().__init__(tally)
        self._two_valued = two_valued

    def evidence(self, who: np.ndarray, column: int, side: int, levels: np.ndarray | float) -> np.ndarray:
        found = super().evidence(who, column, side, levels)
        if column not in self._two_valued:
            return found
        from scipy.special import betainc

        kind, cells = self.tally.columns[column], self.tally.moments[who, SURE, column]
        start, width = edge(self.tally, column, side), kind["high"] - kind["low"]
        wins = np.rint(cells["n"] * side * (cells["mean"] - start) / width)
        chance = np.clip(side * (levels - start) / width, 0, 1)
        tail = np.where(wins > 0, betainc(np.maximum(wins, 1), cells["n"] + cells["lost"] - wins + 1, chance), 1.0)
        # The best bet never claims more than the binomial tail, and takes over where that underflows.
        return np.maximum(found, -np.log(np.maximum(tail, 1e-300)))

    def bounds(self, who: np.ndarray, column: int, side: int, needed: float) -> np.ndarray:
        proven = super().bounds(who, column, side, needed)
        known = np.isfinite(proven)
        who, inner = who[known], proven[known]
        outer = self.worst_means(who, column, side)
        for _ in range(_HALVINGS):
            middle = (inner + outer) / 2
            holds = self.evidence(who, column, side, middle) >= needed
            inner, outer = np.where(holds, middle, inner), np.where(holds, outer, middle)
        proven[known] = inner
        return proven


class Census(Betting):
    """For exactly the log's items. Their scores are known, but for lost cells, so nothing is left to chance."""

    is_certain = True

    def evidence(self, who: np.ndarray, column: int, side: int, levels: np.ndarray | float) -> np.ndarray:
        room = side * (self.worst_means(who, column, side) - levels)
        return np.where(room >= -self.clearance(column) / 2, np.inf, 0.0)

    def bounds(self, who: np.ndarray, column: int, side: int, needed: float) -> np.ndarray:
        return self.worst_means(who, column, side)

    def clearance(self, column: int) -> float:
        """Means that differ by no more than their rounding are equal."""
        cells = self.tally.moments[:, SURE, column]
        size = np.abs(cells["mean"]) + np.sqrt(cells["squares"] / np.maximum(cells["n"], 1))
        return 32 * math.ulp(float(size.max()))
