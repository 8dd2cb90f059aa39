"""An instance of top feasible arm identification, reduced to what the first paper's bounds depend on."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from shortlist.errors import InputError
from shortlist.theory.arrays import Floats, Indices, checked, lead, one_each, whole


class Instance:
    """Each arm's reward, whether it lies in the feasible set, and its distance to that set's boundary.

    Table 1 also needs the `dimension` D, and for a polyhedron `broken`: a table with a row for each arm
    and a column for each constraint, true where the arm breaks it.
    """

    def __init__(
        self,
        rewards: ArrayLike,
        feasible: ArrayLike,
        distances: ArrayLike,
        top: int = 1,
        *,
        dimension: int | None = None,
        broken: ArrayLike | None = None,
    ) -> None:
        self.rewards = checked("rewards", rewards, 1)
        count = len(self.rewards)
        flags = one_each("feasible", feasible, count)
        if not np.isin(flags, (0, 1)).all():
            raise InputError("feasible must hold only true and false.")
        self.feasible = flags == 1
        self.distances = one_each("distances", distances, count, low=0)
        self.top = whole("top", top, 1, count)
        self.dimension = None if dimension is None else whole("dimension", dimension, 1)
        self.broken = None if broken is None else checked("broken", broken, 2, 0, 1) > 0
        if self.broken is not None and not np.array_equal(self.broken.any(axis=1), ~self.feasible):
            raise InputError("broken needs a row for each arm, with a true entry in just the infeasible ones.")

    @classmethod
    def from_polyhedron(
        cls, means: ArrayLike, reward: ArrayLike, a: ArrayLike, b: ArrayLike, top: int = 1
    ) -> "Instance":
        """Arms with the given rows of means, the reward vector r (scaled to unit length), and Ax ≤ b."""
        points, direction = checked("means", means, 2), checked("reward", reward, 1)
        rows, bounds = checked("a", a, 2), checked("b", b, 1)
        dimension = points.shape[1]
        if len(direction) != dimension or rows.shape != (len(bounds), dimension):
            raise InputError(
                f"To match means and b, reward needs {dimension} values and the table a needs the shape "
                f"{len(bounds), dimension}. They have {len(direction)} and {rows.shape}."
            )
        lengths = np.linalg.norm(rows, axis=1)
        if not direction.any() or not lengths.all():
            raise InputError("Neither reward nor a row of a may be all zeros.")
        excess = lead(points @ rows.T, bounds) / lengths
        normals = rows / lengths[:, None]
        return cls(
            points @ direction / np.linalg.norm(direction),
            (excess <= 0).all(axis=1),
            [_distance_to_boundary(normals, row) for row in excess],
            top,
            dimension=dimension,
            broken=excess > 0,
        )

    @property
    def optimal(self) -> Indices:
        """OPT: the best `top` feasible arms, or all of them if there are fewer."""
        ranked = np.argsort(-self.rewards, kind="stable")
        return ranked[self.feasible[ranked]][: self.top]

    @property
    def shortfalls(self) -> Floats:
        """How far each arm is below the weakest of OPT. It is positive for the arms of SUBOPT alone."""
        if len(self.optimal) < self.top:
            return np.zeros(len(self.rewards))
        return lead(self.rewards[self.optimal[-1]], self.rewards)


def _distance_to_boundary(normals: Floats, excess: Floats) -> float:
    """For a point that lies `excess` beyond each face of a polyhedron with the given unit normals."""
    worst = float(excess.max())
    if worst <= 0:
        return abs(worst)
    # The shortest step z with normals·z ≤ −excess is the dual of a nonnegative least-squares problem.
    system = np.vstack([-normals.T, excess / worst])
    target = np.eye(len(system))[-1]
    residual = system @ nnls(system, target)[0] - target
    if -residual[-1] < 1e-14:
        raise InputError("No point satisfies all the constraints a·x <= b.")
    return worst * float(np.linalg.norm(residual[:-1]) / -residual[-1])
