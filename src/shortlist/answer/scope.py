"""What an answer on shared items speaks of, and how much of the grid it took."""

from typing import Any

from shortlist.answer.reading import Reading
from shortlist.phrases import counted, listed, rounded
from shortlist.question.problem import Problem
from shortlist.question.questions import Above, Good


def _these(problem: Problem, noun: bool) -> str:
    size = len(problem.items or ())
    return "this one item" if size == 1 else f"these {size:,}{' items' if noun else ''}"


def sentence(problem: Problem) -> str:
    """It ends the summary, so that no surface shows an answer without its scope."""
    if problem.items is None:
        return ""
    if problem.scope == "items":
        return f" This speaks of the score on exactly {_these(problem, noun=True)}."
    return f" This speaks of items like {_these(problem, noun=False)}."


def grid(reading: Reading) -> dict[str, Any] | None:
    problem = reading.problem
    if problem.items is None:
        return None
    cells, used = len(problem.candidates) * len(problem.items), int(reading.told.sum() + reading.lost.sum())
    return {"items": len(problem.items), "cells": cells, "used": used, "share": used / cells}


def population(reading: Reading) -> dict[str, Any] | None:
    """In the items scope: what is proven of the same picks for other items like these."""
    found = reading.population
    if found is None:
        return None
    return {
        "tolerance": found.tolerance,
        "order_tolerance": found.order_tolerance,
        "bound": None if found.bound is None else reading.problem.from_score(found.bound),
        "hits": None if found.hits is None else reading.names(found.hits),
        "within_limits": reading.names(found.within),
    }


def notes(reading: Reading) -> list[str]:
    used = grid(reading)
    if not used or not used["used"]:
        return []
    share = f"{used['share']:.1%}" if used["share"] >= 0.001 else "less than 0.1%"
    lines = [f"Used {share} of the grid: {used['used']:,} of {counted(used['cells'], 'cell')}."]
    if reading.told[reading.order].min() < reading.told.max():
        lines[0] += " Each mean is over that candidate's own items, and each comparison over those that both have."
    if reading.problem.scope == "items":
        lines += [*_beyond(reading), "If the evaluator is random, the answer describes this one run."]
    elif reading.stopped == "exhausted" and reading.told.max() == used["items"]:
        lines.append("The items ran out. Add more, or use scope 'items' to speak of exactly these.")
    return lines


def _beyond(reading: Reading) -> list[str]:
    found, problem, picks = population(reading), reading.problem, reading.names(reading.findings.picks)
    if not found or not (picks or (reading.findings.proven and not isinstance(problem.question, Above))):
        return []
    question, doubtful = problem.question, [pick for pick in picks if pick not in set(found["within_limits"])]
    if isinstance(question, Above):
        hits = found["hits"]
        claim = f"{counted(len(hits), 'hit')} can be proven: {listed(hits)}" if hits else "no hit can be proven"
    elif picks and found["tolerance"] is None and found["order_tolerance"] is not None:
        lead = rounded(found["order_tolerance"], up=True, digits=2)
        claim = (
            "not all verdicts on limits are proven. Among the candidates that no limit dropped here, "
            f"{listed(picks)} can be proven with a tolerance of {lead}"
        )
    elif doubtful:
        claim = f"{listed(doubtful)} cannot be proven within the limits"
    elif isinstance(question, Good) and question.tolerance is None:
        value = rounded(found["bound"], up=question.sign < 0)
        claim = f"the pick's mean {problem.objective_text} is at {'least' if question.sign > 0 else 'most'} {value}"
    elif found["tolerance"] is None:
        claim = "no useful tolerance can be proven"
    elif found["tolerance"] == 0:
        claim = "the same answer is proven with no tolerance"
    else:
        claim = f"the same answer is proven to within {rounded(found['tolerance'], up=True, digits=2)}"
    return [f"For other items like these, {claim}."]


def assumptions(problem: Problem) -> list[str]:
    """What takes the place of independent draws."""
    if problem.scope == "population":
        return [
            "The items are independent draws from the population, and no item is there twice under another name.",
            "A candidate's result on an item does not depend on when it is evaluated, or on other items.",
        ]
    return [
        "A candidate's result on an item does not depend on when it is evaluated, or on other items.",
        "The seed, which shuffles the items, was not chosen for its result.",
        "What is said of other items is a separate claim, for which these must be independent draws from them.",
    ]
