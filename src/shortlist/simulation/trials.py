"""Runs a simulation many times, and sums up what it cost and how often it erred."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from shortlist.answer.circumstances import Circumstances
from shortlist.answer.reading import Reading
from shortlist.answer.reasons import claim_phrase
from shortlist.engine.method import OUTSCORED_BY, OUTSCORES
from shortlist.phrases import short
from shortlist.question.questions import Above
from shortlist.simulation.grading import Grade, Truth
from shortlist.simulation.setting import Simulation
from shortlist.worlds.seeds import over_seeds

# Each trial remembers this many of its dearest candidates.
_REMEMBERED = 64
_DEAREST = 8


class Trial(NamedTuple):
    evaluations: int
    proven: bool
    picks: int
    false_hits: int
    bound: float | None
    grade: Grade
    spending: list[tuple[int, int, str]]  # A candidate, its evaluations, and the claim that they went to.


def run_trials(setting: Simulation, first: int, count: int) -> list[Trial]:
    """Trial i takes the seed plus i, so the first is the replay with the same options."""
    truth = Truth(setting.problem, setting.world)

    def trial(seed: int) -> Trial:
        engine = setting.run(seed)
        findings, spent = engine.findings(), engine.tally.issued
        reading = Reading(engine.problem, engine.tally, findings, Circumstances(), engine.done)
        dearest = np.argsort(-spent, kind="stable")[:_REMEMBERED].tolist()
        spending = [(each, int(spent[each]), _purpose(reading, each, dearest)) for each in dearest if spent[each]]
        picks, false_hits, grade = len(findings.picks), truth.false_hits(findings), truth.grade(findings)
        return Trial(engine.issued, findings.proven, picks, false_hits, reading.bound, grade, spending)

    return over_seeds(trial, setting.problem.seed + first, count)


def _purpose(reading: Reading, candidate: int, dearest: Sequence[int]) -> str:
    """A pick's evaluations serve all its claims, and of its contests mostly the one with the dearest rival."""
    claims = reading.findings.rows["claim"]
    if claims[candidate] != OUTSCORES:
        return claim_phrase(reading, candidate)
    rivals = [each for each in dearest if claims[each] == OUTSCORED_BY]
    rival = short(reading.problem.candidates[rivals[0] if rivals else reading.findings.rows["subject"][candidate]])
    return f"it {'keeps the limits, and ' if reading.problem.requirements else ''}outscores {rival}"


def cost(setting: Simulation, trials: Sequence[Trial]) -> dict[str, Any]:
    """A trial that ends unproven has no cost, only a floor under it. So a figure that rests on one is None."""
    costs = sorted(trial.evaluations if trial.proven else math.inf for trial in trials)
    figures = {
        "median": (costs[(len(costs) - 1) // 2] + costs[len(costs) // 2]) / 2,
        "p90": costs[math.ceil(0.9 * len(costs)) - 1],
        "mean": sum(costs) / len(costs),
    }
    summary: dict[str, Any] = {name: round(value) if value < math.inf else None for name, value in figures.items()}
    summary |= {
        "trials": len(trials),
        "unproven": sum(not trial.proven for trial in trials),
        "errors": sum(trial.grade.false_claims > 0 for trial in trials),
    }
    if isinstance(setting.problem.question, Above):
        summary["hits"] = float(np.median([trial.picks for trial in trials]))
        summary["false_share"] = float(np.mean([trial.false_hits / max(trial.picks, 1) for trial in trials]))
    elif setting.problem.question.kind == "good":
        shortfalls = [trial.grade.shortfall for trial in trials if trial.grade.shortfall is not None]
        bounds = [trial.bound for trial in trials if trial.bound is not None]
        summary["shortfall"] = float(np.mean(shortfalls)) if shortfalls else None
        summary["bound"] = float(np.median(bounds)) if bounds else None
    return summary


def dearest(setting: Simulation, trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """The candidates that take most evaluations, each with the claim on which most of them went."""
    spent: Counter[int] = Counter()
    claims: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for trial in trials:
        for candidate, evaluations, claim in trial.spending:
            spent[candidate] += evaluations
            claims[candidate][claim] += evaluations
    total = sum(trial.evaluations for trial in trials)
    return [
        {
            "name": setting.problem.candidates[candidate],
            "evaluations": round(evaluations / len(trials)),
            "share": evaluations / total,
            "claim": claims[candidate].most_common(1)[0][0],
        }
        for candidate, evaluations in spent.most_common(_DEAREST)
    ]
