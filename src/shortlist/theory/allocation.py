"""The fewest evaluations that give one unit of information to each of a fixed set of claims.

The information in a pair is concave in the two counts, so the problem is convex. A primal-dual interior-point
method solves it in a few dozen steps, each linear in the number of rivals.
"""

from typing import NamedTuple

import numpy as np

from shortlist.theory.arrays import Floats, Indices
from shortlist.theory.families import Family, Meeting

_PRECISION = 1e-7
_MOST_STEPS = 200


class Allocation(NamedTuple):
    """Counts for picks and rivals, and the part of their sum that each claim accounts for."""

    picks: Floats
    rivals: Floats
    pair_costs: Floats
    floor_costs: Floats


def pair_information(
    objective: Family, picks: Indices, rivals: Indices, tolerance: float, of_picks: Floats, of_rivals: Floats
) -> tuple[Floats, Meeting]:
    """The information that each pick (row) outscores each rival (column), given their counts."""
    both = of_picks[:, None] + of_rivals
    meeting = objective.meet(picks, rivals, tolerance, of_picks[:, None] / both, of_rivals / both)
    information = of_picks[:, None] * meeting.pick + of_rivals * meeting.rival
    return information, meeting._replace(curvature=meeting.curvature * both)


def allocate(objective: Family, picks: Indices, rivals: Indices, tolerance: float, floors: Floats) -> Allocation:
    """Let every pick outscore every rival, with at least `floors` evaluations for the picks."""
    m = len(picks)
    if not len(rivals):
        return Allocation(floors, np.zeros(0), np.zeros((m, 0)), floors)

    def information_at(counts: Floats) -> tuple[Floats, Meeting]:
        return pair_information(objective, picks, rivals, tolerance, counts[:m], counts[m:])

    # A pair's cost on its own sets its scale, so that easy pairs come out as precisely as hard ones.
    scale = 1 / information_at(np.ones(m + len(rivals)))[0]
    floor = np.append(floors, np.zeros(len(rivals)))
    spare = 2 * np.append(scale.max(axis=1), scale.max(axis=0))
    spare[:m] += floors
    count_scale = spare / 2
    slack = information_at(floor + spare)[0] - 1
    pair_price, floor_price = scale / slack / m, count_scale / spare / m

    for _ in range(_MOST_STEPS):
        counts = floor + spare
        information, meeting = information_at(counts)
        # Steps are relative to the counts, and so are these gradients.
        by_pick, by_rival = counts[:m, None] * meeting.pick, counts[m:] * meeting.rival
        shortfall = 1 + slack - information
        gaps = np.append(pair_price * slack / scale, floor_price * spare / count_scale)
        paid = _sums(pair_price * by_pick, pair_price * by_rival) + floor_price * counts
        unpaid = np.abs(paid - counts) / (counts + count_scale)
        if max(gaps.max(), np.abs(shortfall / (1 + slack)).max(), unpaid.max() / 100) < _PRECISION:
            break
        target = max(0.2 * gaps.mean(), _PRECISION / 100)

        stiffness, bend = pair_price / slack, pair_price * meeting.curvature
        pull = target * scale / slack + stiffness * shortfall
        step = _solve_bipartite(
            _sums(stiffness * by_pick**2 + bend, stiffness * by_rival**2 + bend) + floor_price / spare * counts**2,
            stiffness * by_pick * by_rival - bend,
            _sums(pull * by_pick, pull * by_rival) + (target * count_scale / spare - 1) * counts,
        )
        d_spare = step * counts
        d_slack = by_pick * step[:m, None] + by_rival * step[m:] - shortfall
        d_pair = target * scale / slack - pair_price - stiffness * d_slack
        d_floor = (target * count_scale - floor_price * d_spare) / spare - floor_price
        # The linear model of the information is poor once a count falls by more than half.
        primal = min(_reach(spare, d_spare), _reach(slack, d_slack), _reach(counts / 2, d_spare))
        dual = min(_reach(pair_price, d_pair), _reach(floor_price, d_floor))
        spare, slack = spare + primal * d_spare, slack + primal * d_slack
        pair_price, floor_price = pair_price + dual * d_pair, floor_price + dual * d_floor

    counts = floor + spare
    information = information_at(counts)[0]
    counts /= min(information.min(), 1.0)
    pair_costs = np.where(information < 1.001, pair_price, 0.0)
    floor_costs = np.where(counts[:m] < 1.001 * floors, floor_price[:m] * floors, 0.0)
    return Allocation(counts[:m], counts[m:], pair_costs, floor_costs)


def _sums(for_picks: Floats, for_rivals: Floats) -> Floats:
    return np.append(for_picks.sum(axis=1), for_rivals.sum(axis=0))


def _reach(values: Floats, change: Floats) -> float:
    """The longest step, up to 1, that keeps `values` positive."""
    return 0.99 / max(float((-change / values).max()), 0.99)


def _solve_bipartite(diagonal: Floats, coupling: Floats, right: Floats) -> Floats:
    """Solve a symmetric system in which picks are coupled to rivals alone, by eliminating the rivals."""
    m = len(coupling)
    reduced = coupling / diagonal[m:]
    picks = np.linalg.solve(np.diag(diagonal[:m]) - reduced @ coupling.T, right[:m] - reduced @ right[m:])
    return np.append(picks, (right[m:] - coupling.T @ picks) / diagonal[m:])
