"""The bounds of Katz-Samuels and Scott, "Top Feasible Arm Identification" (AISTATS 2019)."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from shortlist.errors import InputError, suggest
from shortlist.theory.arrays import Floats, between, inverse_square, lead, one_each
from shortlist.theory.instance import Instance

METHODS = ("tf-lucb-b", "tf-lucb-cb", "tf-lucb-c")


@dataclass(frozen=True)
class Partition:
    """A bound's value, and the valid partition (OPT, S, I) of the arms at which it is least."""

    value: float
    optimal: tuple[int, ...]
    suboptimal: tuple[int, ...]
    infeasible: tuple[int, ...]


def explanatory_lower_bound(instance: Instance, delta: float) -> Partition:
    """Theorem 1: the expected pulls that any δ-PAC-EXPLANATORY method needs on unit-variance normal arms."""
    factor = 2 / 15 * math.log(1 / (2 * between("delta", delta, 0, 0.5)))
    cheapest = _cheapest_partition(instance, inverse_square, inverse_square(instance.distances))
    return replace(cheapest, value=factor * cheapest.value)


def pac_lower_bound(instance: Instance, delta: float) -> float:
    """Theorem 2: the same for δ-PAC methods, which need not say why they reject an arm."""
    factor = math.log(1 / (2.4 * between("delta", delta, 0, 1 / 2.4)))
    optimal, rewards = instance.optimal, instance.rewards
    membership = inverse_square(instance.distances)
    costs = np.minimum(inverse_square(instance.shortfalls), np.where(instance.feasible, np.inf, membership))
    costs[optimal] = membership[optimal]
    runners_up = np.setdiff1d(np.flatnonzero(instance.feasible), optimal)
    if runners_up.size:
        order = inverse_square(lead(rewards[optimal], rewards[runners_up].max()))
        costs[optimal] = np.maximum(costs[optimal], order)
    return factor * float(costs.sum())


def tf_lucb_complexity(instance: Instance, delta: float, test: str | ArrayLike = "tf-lucb-c") -> Partition:
    """Theorems 3 and 4: the least U(S, I), which bounds TF-LUCB's pulls up to a factor cσ².

    `test` names a method of Table 1, or gives each arm's η for a feasibility test of your own.
    """
    count = len(instance.rewards)
    union = count / between("delta", delta, 0, 1)
    if isinstance(test, str):
        membership = feasibility_complexity(instance, delta, test)
    else:
        membership = one_each("test", test, count, low=0)
    return _cheapest_partition(instance, lambda gaps: _pulls(gaps, union), membership)


def feasibility_complexity(instance: Instance, delta: float, method: str = "tf-lucb-c") -> Floats:
    """Table 1: each arm's η, the pulls that the method's test needs to place it in or out of the set."""
    if method not in METHODS:
        raise InputError(f"Table 1 has no method {method!r}. {suggest(method, METHODS)}")
    union = len(instance.rewards) / between("delta", delta, 0, 1)

    def by_ball() -> Floats:
        if instance.dimension is None:
            raise InputError(f"{method} needs the instance's dimension.")
        return instance.dimension * _pulls(instance.distances, union)

    if method == "tf-lucb-b":
        return by_ball()
    if instance.broken is None:
        raise InputError(f"{method} needs a polyhedron: use Instance.from_polyhedron, or give broken.")
    by_constraint = _pulls(instance.distances, union * instance.broken.shape[1])
    if method == "tf-lucb-cb":
        return np.where(instance.feasible, by_constraint, by_ball())
    return by_constraint * np.maximum(instance.broken.sum(axis=1), 1)


def _pulls(gaps: Floats, union: float) -> Floats:
    """The paper's F, with its inner logarithm held at 1 or more so that wide gaps stay positive."""
    hardness = inverse_square(gaps)
    return hardness * np.log(np.log(np.maximum(hardness, math.e)) * union)


def _cheapest_partition(instance: Instance, order_cost: Callable[[Floats], Floats], membership: Floats) -> Partition:
    """OPT's cost depends on S only through S's best reward, so try each arm as the best of S.

    The arms above it must be shown infeasible, and each of the others takes its cheaper reason.
    """
    optimal, rewards = instance.optimal, instance.rewards
    ranked = np.argsort(-rewards, kind="stable")
    others = ranked[~np.isin(ranked, optimal)]
    as_suboptimal = order_cost(instance.shortfalls[others])
    as_infeasible = np.where(instance.feasible[others], np.inf, membership[others])
    cheaper = np.minimum(as_suboptimal, as_infeasible)

    # Entry k is for an S within others[k:]; the last entry is for an empty S.
    above = np.append(0.0, np.cumsum(as_infeasible))
    below = np.append(np.cumsum(cheaper[::-1])[::-1], 0.0)
    totals = above + below
    for arm in optimal:
        order = np.append(order_cost(lead(rewards[arm], rewards[others])), 0.0)
        totals += np.maximum(order, membership[arm])
    first = int(totals.argmin())
    in_s = instance.feasible[others] | (np.arange(len(others)) >= first) & (as_suboptimal < as_infeasible)
    parts = (tuple(sorted(arms.tolist())) for arms in (optimal, others[in_s], others[~in_s]))
    return Partition(float(totals[first]), *parts)
