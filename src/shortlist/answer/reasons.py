"""Each candidate's verdict, and the claim behind it, in words."""

from shortlist.answer.phrases import short
from shortlist.answer.reading import Reading
from shortlist.engine import method
from shortlist.question.questions import Above
from shortlist.question.scores import Requirement


def _limit_phrase(requirement: Requirement, claim: int) -> str:
    limit, margin = requirement.limit, requirement.margin
    if requirement.region:
        return f"the means satisfy {requirement.region if claim == method.IS_WITHIN else ~requirement.region!s:.200}"
    beyond, inside = ("above", "at most") if limit.at_most else ("below", "at least")
    if claim == method.IS_WITHIN:
        return f"{limit.left} is {inside} {limit.right()}"
    if claim == method.IS_OVER:
        return f"{limit.left} is {beyond} {limit.right()}"
    if limit.percentile is not None:
        return f"the share of results that keep {limit} is short, or within {margin:g} of it"
    nearly = limit.right(-margin if limit.at_most else margin)
    return f"{limit.left} is {beyond} {nearly}, too near the limit of {limit.right()}"


def claim_phrase(reading: Reading, candidate: int) -> str:
    """The claim that decides a candidate, without its name: "cost is above 2", or "scores worse than B"."""
    problem, row = reading.problem, reading.findings.rows[candidate]
    question, claim = problem.question, row["claim"]
    if claim == method.IS_OVER and row["subject"] == method.ALL_LIMITS:
        return "at least one limit is broken"
    if claim in (method.IS_WITHIN, method.IS_OVER, method.IS_NEAR):
        return _limit_phrase(problem.requirements[row["subject"]], claim)
    if claim == method.NO_CLAIM:
        return ""
    if isinstance(question, Above):
        return f"{problem.objective_text} is {'above' if question.sign > 0 else 'below'} {question.threshold:.15g}"
    other, objective = short(problem.candidates[row["subject"]]), problem.objective_text
    better, worse = ("higher", "lower") if question.sign > 0 else ("lower", "higher")
    if not question.tolerance:
        return f"{objective} is {worse if claim == method.OUTSCORED_BY else better} than for {other}"
    direction = better if claim == method.OUTSCORED_BY else worse
    return f"{objective} is at most {question.tolerance:g} {direction} than for {other}"


def reason(reading: Reading, candidate: int, is_pick: bool) -> str:
    verdict, phrase = reading.findings.rows[candidate]["verdict"], claim_phrase(reading, candidate)
    if verdict == method.PICKED:
        if reading.problem.requirements and reading.findings.rows[candidate]["claim"] != method.IS_WITHIN:
            return f"within the limits, and {phrase}" if phrase else "within the limits"
        return phrase or "no other candidate competes for its place"
    if verdict != method.UNDECIDED:
        return phrase
    if not reading.told[candidate]:
        return "no result yet"
    row = reading.findings.rows[candidate]
    # A claim may be proven and still not settle the verdict, while others that it leans on are open.
    state = "waits on other candidates" if row["evidence"] >= row["needed"] else f"not yet proven that {phrase}"
    state = state if phrase else "not yet proven"
    return f"best guess; {state}" if is_pick else state
