"""Which side of each limit a candidate is on. A proven side stays proven."""

import math
from typing import NamedTuple

import numpy as np

from shortlist.engine.attempts import attempt, urgency
from shortlist.engine.claims import NOBODY, Claim, about_one, comparable_mean, evidence, is_certain
from shortlist.engine.jit import inner, record_type
from shortlist.engine.regions.evidence import DEPTH, is_region, measure
from shortlist.engine.tally import ABOVE, BELOW, SEEN, Tally
from shortlist.question.problem import Problem

# Where a candidate stands on one limit, or on all of them.
OPEN, WITHIN, OVER, NEAR = 0, 1, 2, 3

# Further out than this many margins, "over" costs little more to prove than "near", and says more.
_NEAR_MARGINS = 3.0

RULE = record_type(level="f8", margin="f8", ratio="f8", control="i8", always="?", strict="?")
SIDE = record_type(standing="i8", evidence="f8", retry="f8")


class Limits(NamedTuple):
    rules: np.ndarray  # A RULE for each limit.
    sides: np.ndarray  # A SIDE for each [candidate, limit].


class Review(NamedTuple):
    """A candidate's standing on all limits, and the open claim that matters most in each direction."""

    standing: int
    within: int  # The limit that most needs evaluations to be proven kept, or -1.
    within_urgency: float
    out: int  # The limit that is closest to being proven broken, or -1 if all look kept.
    out_urgency: float
    out_progress: float


def new_limits(problem: Problem) -> Limits:
    rules = [
        (
            rule.level,
            rule.margin,
            rule.limit.control,
            problem.control if rule.limit.control else NOBODY,
            rule.settled > 0,
            rule.limit.strict,
        )
        for rule in problem.requirements
    ]
    sides = np.zeros((len(problem.candidates), len(rules)), SIDE)
    for index, (level, _, ratio, control, always, strict) in enumerate(rules):
        if always:
            sides[:, index] = (WITHIN, math.inf, 0)
        elif control != NOBODY and ratio == 1:  # The control differs from itself by exactly 0.
            sides[control, index] = (
                WITHIN if level < 0 or (level == 0 and not strict) else OVER,
                math.inf,
                0,
            )
    return Limits(np.array(rules, RULE), sides)


@inner
def limit_claim(limits: Limits, candidate: int, limit: int, standing: int) -> Claim:
    """The claim that would prove this standing."""
    rule = limits.rules[limit]
    side = ABOVE if standing == WITHIN else BELOW
    level = rule["level"] + (rule["margin"] if standing == NEAR else 0.0)
    if rule["control"] == candidate:
        scale = 1 - rule["ratio"]
        return about_one(candidate, 1 + limit, side if scale > 0 else -side, level / scale)
    return Claim(candidate, 1 + limit, side, level, rule["control"], rule["ratio"])


@inner
def slack(tally: Tally, limits: Limits, candidate: int, limit: int) -> float:
    """How far inside the limit the means so far are."""
    if is_region(tally.shapes, 1 + limit):
        return measure(tally.shapes, tally, DEPTH, SEEN, candidate, 1 + limit, ABOVE)
    rule = limits.rules[limit]
    if rule["control"] == NOBODY:
        return tally.moments[candidate, SEEN, 1 + limit]["mean"] - rule["level"]
    control = comparable_mean(tally, rule["control"], 1 + limit)
    return comparable_mean(tally, candidate, 1 + limit) - rule["ratio"] * control - rule["level"]


@inner
def likely_standing(tally: Tally, limits: Limits, candidate: int, limit: int) -> int:
    """The standing that is proven, or else the one that looks easiest to prove."""
    if limits.sides[candidate, limit]["standing"] != OPEN:
        return limits.sides[candidate, limit]["standing"]
    for standing in (WITHIN, OVER):
        if is_certain(tally, limit_claim(limits, candidate, limit, standing)):
            return standing
    room, margin = slack(tally, limits, candidate, limit), limits.rules[limit]["margin"]
    if room >= margin / 2 or tally.moments[candidate, SEEN, 0]["n"] == 0:
        return WITHIN
    return NEAR if room > -_NEAR_MARGINS * margin else OVER


@inner
def looks_within(tally: Tally, limits: Limits, candidate: int) -> bool:
    for limit in range(len(limits.rules)):
        if likely_standing(tally, limits, candidate, limit) != WITHIN:
            return False
    return True


@inner
def proven_standing(limits: Limits, candidate: int) -> int:
    standing = WITHIN
    for limit in range(len(limits.rules)):
        side = limits.sides[candidate, limit]["standing"]
        if side == OVER:
            return OVER
        if side != WITHIN and standing != NEAR:
            standing = side
    return standing


@inner
def review_limits(tally: Tally, limits: Limits, candidate: int, needed: float) -> Review:
    """Tries to prove each open limit's likely side, with `needed` log evidence."""
    within, within_urgency = -1, -math.inf
    out, out_urgency, out_progress = -1, -math.inf, -1.0
    for limit in range(len(limits.rules)):
        side = limits.sides[candidate, limit]
        if side["standing"] != OPEN:
            continue
        aim = likely_standing(tally, limits, candidate, limit)
        claim = limit_claim(limits, candidate, limit, aim)
        progress = attempt(tally, claim, needed, side)
        if progress == math.inf:
            side["standing"] = aim
            if aim == NEAR:
                _prefer_over(tally, limits, candidate, limit, needed)
            continue
        need = urgency(tally, claim, progress)
        if need > within_urgency:
            within, within_urgency = limit, need
        if aim != WITHIN and progress > out_progress:
            out, out_urgency, out_progress = limit, need, progress
    return Review(proven_standing(limits, candidate), within, within_urgency, out, out_urgency, out_progress)


@inner
def _prefer_over(tally: Tally, limits: Limits, candidate: int, limit: int, needed: float) -> None:
    found = evidence(tally, limit_claim(limits, candidate, limit, OVER), needed)
    if found >= needed:
        limits.sides[candidate, limit]["standing"] = OVER
        limits.sides[candidate, limit]["evidence"] = found


@inner
def deciding_limit(tally: Tally, limits: Limits, candidate: int) -> tuple[int, int, float]:
    """The limit that says most about a candidate, the standing in question, and the log evidence for it.

    That is the limit most surely broken, or if none looks broken the one least surely kept. Without limits it is -1.
    """
    chosen, standing, found, rank = -1, WITHIN, math.inf, (-1, 0.0)
    for limit in range(len(limits.rules)):
        side = limits.sides[candidate, limit]
        aim = likely_standing(tally, limits, candidate, limit)
        if side["standing"] == OPEN:
            value = evidence(tally, limit_claim(limits, candidate, limit, aim), math.inf)
            key = (1, -value) if aim == WITHIN else (2, value)
        else:
            value = side["evidence"]
            key = (0, -value) if aim == WITHIN else (4 if aim == OVER else 3, value)
        if key > rank:
            chosen, standing, found, rank = limit, aim, value, key
    return chosen, standing, found
