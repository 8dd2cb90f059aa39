"""Evidence that compares two candidates: from their separate bounds, or from their differences on shared items."""

import math

import numpy as np

from shortlist.engine.evidence.bets import BETS, LOG_PRIOR
from shortlist.engine.tally import ABOVE, BELOW, edge
from shortlist.logs.analysis.single import Betting

_HALVINGS = 8
# Differences are spread over this many points, so that trying a level costs the same in any log.
_POINTS = 4096
_SHARE_STEP = 2.0**-26


class Separate:
    """Compares bounds on single candidates, which hold under any dependence between them."""

    def __init__(self, single: Betting, column: int) -> None:
        self.single, self.column = single, column

    def events(self, count: int) -> int:
        """The number of bounds that could, by failing, put `count` candidates in a wrong order."""
        return 2 * (count - 1)

    def merits(self, who: np.ndarray, needed: float) -> np.ndarray:
        """The higher, the easier it is to prove that a candidate outscores others."""
        return self.single.bounds(who, self.column, ABOVE, needed)

    def weakest(self, picks: np.ndarray, needed: float) -> np.ndarray:
        """The picks that decide whether all of them outscore a rival."""
        return picks[[self.merits(picks, needed).argmin()]]

    def evidence(self, who: np.ndarray, side: int, level: float, other: int, ratio: float, needed: float) -> np.ndarray:
        """For the claim that each one's mean - ratio * (the other's mean) is on `side` of `level`.

        It is the most evidence that both have for a value that parts them. The other's bound is the value that
        settles whether `needed` is reached, and the search only finds how far above or below that it is.
        """
        single, column, others = self.single, self.column, np.array([other])
        parting = single.bounds(others, column, -side, needed)[0]
        if not math.isfinite(parting):
            return np.zeros(len(who))
        found = np.clip(single.evidence(who, column, side, level + ratio * parting), 0, None)
        if single.is_certain:
            return found
        found = np.minimum(found, needed)
        near = np.repeat(single.worst_means(others, column, -side), len(who))
        far = (single.worst_means(who, column, side) - level) / ratio
        apart = side * (far - near) > 0
        who, near, far = who[apart], near[apart], far[apart]
        for _ in range(_HALVINGS):
            middle = (near + far) / 2
            own = single.evidence(who, column, side, level + ratio * middle)
            theirs = single.evidence(np.full(len(who), other), column, -side, middle)
            found[apart] = np.maximum(found[apart], np.minimum(own, theirs))
            near, far = np.where(own > theirs, middle, near), np.where(own > theirs, far, middle)
        return found

    def least_tolerance(self, picks: np.ndarray, rivals: np.ndarray, needed: float) -> float:
        ceilings = self.single.bounds(rivals, self.column, BELOW, needed)
        return float(ceilings.max(initial=-np.inf) - self.merits(picks, needed).min())


class Paired(Separate):
    """Bets on the differences item by item, which cancels how hard each item is."""

    def __init__(self, single: Betting, column: int, grid: np.ndarray, best_bet: bool) -> None:
        super().__init__(single, column)
        self._grid, self._best_bet = grid, best_bet

    def events(self, count: int) -> int:
        return count * (count - 1) // 2

    def merits(self, who: np.ndarray, needed: float) -> np.ndarray:
        return self.single.worst_means(who, self.column, ABOVE)

    def weakest(self, picks: np.ndarray, needed: float) -> np.ndarray:
        return picks

    def evidence(self, who: np.ndarray, side: int, level: float, other: int, ratio: float, needed: float) -> np.ndarray:
        theirs, span = ratio * self._distances(other, -side), self._span(side, level, ratio)
        return np.array([self._wealth(*_histogram(self._distances(one, side) + theirs), span) for one in who])

    def least_tolerance(self, picks: np.ndarray, rivals: np.ndarray, needed: float) -> float:
        least, width = 0.0, self._span(BELOW, 0.0, 1.0)
        for pick in picks[::-1]:
            for rival in rivals:
                points, counts = _histogram(self._distances(rival, BELOW) + self._distances(pick, ABOVE))
                if self._wealth(points, counts, width - least) >= needed:
                    continue
                failed, least = least, width
                while least - failed > 1e-4 * failed + 1e-12 * width:
                    trial = (failed + least) / 2
                    holds = self._wealth(points, counts, width - trial) >= needed
                    failed, least = (failed, trial) if holds else (trial, least)
        return least

    def _distances(self, candidate: int, side: int) -> np.ndarray:
        """From the edge that a claim on this side points away from. A lost cell sits on it."""
        return np.fmax(side * (self._grid[candidate] - edge(self.single.tally, self.column, side)), 0.0)

    def _span(self, side: int, level: float, ratio: float) -> float:
        """The claim says that the two distances, on average, add up to more than this."""
        tally = self.single.tally
        return side * (level - edge(tally, self.column, side) + ratio * edge(tally, self.column, -side))

    def _wealth(self, points: np.ndarray, counts: np.ndarray, span: float) -> float:
        if span <= 0:
            return math.inf if span < 0 or points.any() else 0.0
        logs = np.log1p(np.outer(BETS, points / span - 1)) @ counts
        return max(0.0, float(logs.max() if self._best_bet else np.logaddexp.reduce(logs + LOG_PRIOR)))


def _histogram(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Shares each value between the two points around it. Log wealth is concave, so this only lowers it."""
    low, high = values.min(), values.max()
    if low == high:
        return values[:1], np.array([len(values)], float)
    places = (values - low) / (high - low) * _POINTS
    under = places.astype(np.int64)
    # Rounded down to a step that adds up exactly, in any order.
    upper = np.floor((places - under) / _SHARE_STEP) * _SHARE_STEP
    counts = np.bincount(under, 1 - upper, _POINTS + 2) + np.bincount(under + 1, upper, _POINTS + 2)
    used = np.flatnonzero(counts)
    return low + (high - low) * used / _POINTS, counts[used]
