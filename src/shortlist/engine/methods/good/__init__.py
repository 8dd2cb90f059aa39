"""The default method for `Good`, and `uniform`: the same proofs with even sampling. See docs/proofs/good.md."""

from shortlist.engine.method import Findings
from shortlist.engine.methods.good import ending, pick, search
from shortlist.engine.methods.good.ending import EndingState
from shortlist.engine.methods.good.search import SearchState
from shortlist.question.problem import Problem
from shortlist.question.questions import Good


def start(problem: Problem) -> SearchState | EndingState:
    assert isinstance(problem.question, Good)
    return search.start(problem, problem.delta) if problem.question.tolerance is None else ending.start(problem)


def findings(problem: Problem, state: SearchState | EndingState) -> Findings:
    return ending.findings(problem, state) if isinstance(state, EndingState) else pick.findings(state)


def progress(problem: Problem, state: SearchState | EndingState) -> float | None:
    """The bound on the pick, on the objective's own scale."""
    floor = ending.floor(problem, state) if isinstance(state, EndingState) else pick.floor(state, pick.current(state))
    return None if floor is None else problem.from_score(floor)
