"""What the user promises about each measured number. Every proof rests on it."""

from dataclasses import dataclass

from shortlist.errors import InputError
from shortlist.question import checks


@dataclass(frozen=True)
class Bounded:
    """Every value lies in [low, high]. With `clip`, others are moved there, and the mean is the clipped one."""

    low: float
    high: float
    clip: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "low", checks.number(self.low, "The low end of a range"))
        object.__setattr__(self, "high", checks.number(self.high, "The high end of a range"))
        if not self.high - self.low >= 1 / checks.MAX_MAGNITUDE:
            raise InputError(f"A range needs low < high, not {self.low:g} and {self.high:g}.")


@dataclass(frozen=True)
class SubGaussian:
    """The noise has tails no heavier than those of a normal distribution with deviation `sigma`."""

    sigma: float

    def __post_init__(self) -> None:
        object.__setattr__(self, "sigma", checks.number(self.sigma, "sigma"))
        if not self.sigma >= 1 / checks.MAX_MAGNITUDE:
            raise InputError(f"sigma must be above 0, not {self.sigma:g}.")


@dataclass(frozen=True)
class Unbounded:
    """Nothing is promised: the metric serves limits on quantiles, and display."""


Metric = Bounded | SubGaussian | Unbounded
