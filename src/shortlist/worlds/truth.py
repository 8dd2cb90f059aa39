"""Checks findings against a world's true means, which a simulation knows."""

import numpy as np

from shortlist.engine import method
from shortlist.engine.method import Findings
from shortlist.engine.world import NOISE, World
from shortlist.question.problem import Problem
from shortlist.question.questions import Above
from shortlist.question.scores import Score

# Means that differ by less than this share of their size are equal but for rounding.
_ROUNDING = 1e-12


def true_scores(score: Score, world: World) -> np.ndarray:
    """Each candidate's mean score, lost rows aside."""
    values = world.values @ np.array(score.weights)
    if world.kind == NOISE:
        return values if score.cut is None else _share_reaching(score, world, values)
    kept = ~np.isnan(values)
    values = np.where(kept, values if score.cut is None else values >= score.cut, 0.0)
    starts = world.starts[:-1]
    return np.add.reduceat(values, starts) / np.maximum(np.add.reduceat(kept.astype(int), starts), 1)


def _share_reaching(score: Score, world: World, means: np.ndarray) -> np.ndarray:
    from scipy.special import ndtr

    metric = int(np.flatnonzero(score.weights)[0])
    chance, sigma = world.values[:, metric], world.sigmas[:, metric]
    zero_one = chance * np.greater_equal(score.weights[metric], score.cut or 0) + (1 - chance) * ((score.cut or 0) <= 0)
    return np.where(np.isnan(sigma), zero_one, ndtr((means - score.cut) / sigma))


def true_slack(problem: Problem, world: World) -> np.ndarray:
    """How far inside each limit each candidate truly is, as [candidate, limit]."""
    slack = np.zeros((len(problem.candidates), len(problem.requirements)))
    for index, rule in enumerate(problem.requirements):
        if rule.region:
            units = dict(zip(problem.metrics, np.eye(len(problem.metrics)), strict=True))
            axes = [true_scores(Score(tuple(units[name])), world) for name in rule.metrics]
            points = (dict(zip(rule.metrics, point, strict=True)) for point in zip(*axes, strict=True))
            slack[:, index] = [rule.region.depth(point) for point in points]
            continue
        means = true_scores(rule.score, world)
        room = means - rule.limit.control * means[problem.control] - rule.level
        slack[:, index] = np.where(np.abs(room) > _ROUNDING * np.abs(means), room, 0.0)
    return slack


def true_keeping(problem: Problem, slack: np.ndarray) -> np.ndarray:
    """Whether each candidate keeps each limit. For a quantile, strictness is already in the score."""
    strict = np.array([rule.limit.strict and rule.score.cut is None for rule in problem.requirements], bool)
    return np.where(strict, slack > 0, slack >= 0)


def false_claims(problem: Problem, world: World, findings: Findings) -> int:
    """The number of candidates whose proven verdict is false, plus 1 for a false bound."""
    question, rows = problem.question, findings.rows
    objective, slack = true_scores(problem.objective, world), true_slack(problem, world)
    fuzz = _ROUNDING * np.abs(objective).max()
    picked = rows["verdict"] == method.PICKED
    keeps = true_keeping(problem, slack)
    wrong = picked & ~keeps.all(axis=1)
    if isinstance(question, Above):
        wrong |= picked & (objective <= problem.to_score(question.threshold))
        wrong |= (rows["verdict"] == method.OUTSCORED) & (objective > problem.to_score(question.threshold) + fuzz)
    elif findings.picks:
        reach = objective[findings.picks].min() + (question.tolerance or 0) + fuzz
        wrong |= (rows["verdict"] == method.OUTSCORED) & (objective > reach)
    for index, rule in enumerate(problem.requirements):
        named = rows["subject"] == index
        wrong |= named & (rows["verdict"] == method.OVER_LIMIT) & keeps[:, index]
        wrong |= named & (rows["verdict"] == method.NEAR_LIMIT) & (slack[:, index] > rule.margin)
    unnamed = (rows["subject"] == method.ALL_LIMITS) & (rows["verdict"] == method.OVER_LIMIT)
    wrong |= unnamed & keeps.all(axis=1)
    false_bound = findings.bound is not None and findings.bound > objective[findings.picks[0]] + fuzz
    return int(wrong.sum() + false_bound)
