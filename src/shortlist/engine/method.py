"""What a method is: a state, two compiled functions of it, and a reading of what it has proven.

A method's module has `start(problem)`, `findings(problem, state)` and `progress(problem, state)`, and
registers `choose` and `notice` for its state. The state is a NamedTuple of arrays (or of such NamedTuples)
with a field `tally`. Only `notice` changes it, so replaying a study's log rebuilds it exactly.
A method that takes observed batches must prove from the tally alone: see `Engine.fold_batch`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from shortlist.engine.jit import interface, record_type

# What `choose` returns in place of a candidate.
WAIT = -1  # Open tickets must be told first.
DONE = -2  # No ticket will ever be issued.

VERDICTS = ("undecided", "picked", "outscored", "over_limit", "near_limit")
UNDECIDED, PICKED, OUTSCORED, OVER_LIMIT, NEAR_LIMIT = range(len(VERDICTS))

# The kinds of claim that can decide a candidate. A finding's `subject` is the limit or the other candidate.
CLAIMS = (
    "none",
    "within_limit",
    "over_limit",
    "near_limit",
    "outscored_by",
    "outscores",
    "past_threshold",
    "falls_short",
)
NO_CLAIM, IS_WITHIN, IS_OVER, IS_NEAR, OUTSCORED_BY, OUTSCORES, PAST_THRESHOLD, FALLS_SHORT = range(len(CLAIMS))

# As a `subject`: the limits taken together, when a method has proven that one is broken but not which.
ALL_LIMITS = -1

# The claim is proven once `evidence` reaches `needed`. Both are logs, or NaN for a method that has none.
FINDING = record_type(verdict="i8", claim="i8", subject="i8", evidence="f8", needed="f8")


@dataclass(frozen=True)
class Findings:
    proven: bool
    picks: list[int]  # Best first. A guess, where their verdict is not PICKED.
    rows: np.ndarray  # A FINDING for each candidate.
    provable_tolerance: float | None = None  # The least tolerance with which `provable_picks` are proven now.
    provable_picks: list[int] | None = None
    bound: float | None = None  # The proven floor under the pick's objective score.


@interface
def choose(state: Any) -> int:
    """The candidate to evaluate next, or WAIT or DONE. It changes nothing."""
    raise TypeError("This state has no method.")


@interface
def notice(state: Any, events: int, candidate: int, position: int) -> None:
    """Takes in `events` (flags from `tally`) of the ticket at `position`, which the tally has just counted."""
    raise TypeError("This state has no method.")
