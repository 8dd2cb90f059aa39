"""The decision in one sentence."""

import numpy as np

from shortlist.answer.phrases import counted, listed, percent, short
from shortlist.answer.reading import Reading
from shortlist.question.questions import Best


def sentence(reading: Reading) -> str:
    question = reading.problem.question
    assert isinstance(question, Best)
    return _best(reading, question)


def _after(reading: Reading) -> str:
    return f"after {counted(int(reading.told.sum()), 'evaluation')}"


def _proven(reading: Reading) -> str:
    return f"Proven with {percent(reading.problem.confidence)} confidence {_after(reading)}"


def _limits(reading: Reading) -> str:
    return listed([str(requirement.limit) for requirement in reading.problem.requirements], most=3)


def _best(reading: Reading, question: Best) -> str:
    problem, picks = reading.problem, reading.names(reading.findings.picks)
    if not reading.findings.proven:
        if picks:
            return f"Undecided {_after(reading)}: the best guess is {listed(picks)}, which is not proven."
        lack = "no candidate looks within the limits" if reading.told.any() else "there is no guess yet"
        return f"Undecided {_after(reading)}: {lack}."
    keep = "keep clear of the margin on" if any(question.margins) else "keep"
    if not picks:
        return f"{_proven(reading)}: no candidates {keep} {_limits(reading)}{_nearest_miss(reading)}."
    if len(picks) < question.top:
        return (
            f"{_proven(reading)}: only {listed(picks)} can be picked, not {question.top}, "
            f"because no other candidates {keep} {_limits(reading)}."
        )
    extreme = "highest" if question.sign > 0 else "lowest"
    return (
        f"{_proven(reading)}: {listed(picks)} {'has' if len(picks) == 1 else 'have'} the {extreme} "
        + problem.objective_text
        + (f", to within {question.tolerance:g}" if question.tolerance else "")
        + (f"{',' if question.tolerance else ''} among those that {keep} {_limits(reading)}" if question.limits else "")
        + "."
    )


def _nearest_miss(reading: Reading) -> str:
    """Names the candidate whose worst miss is smallest, with each limit's misses scaled by their spread."""
    problem, evaluated = reading.problem, np.flatnonzero(reading.told)
    if not len(evaluated):
        return ""
    misses = np.array(
        [
            -np.nan_to_num(reading.depths(rule.region, evaluated))
            if rule.region
            else rule.level
            + rule.limit.control * reading.means[problem.control, column]
            - reading.means[evaluated, column]
            for column, rule in enumerate(problem.requirements, 1)
        ]
    )
    scaled = misses / np.maximum(np.abs(misses).max(axis=1, keepdims=True), 1e-300)
    return f"; the nearest miss is {short(problem.candidates[evaluated[scaled.max(axis=0).argmin()]])}"
