"""`Good` with a tolerance: the search takes turns with the default method for `Best`, on one tally.

No ending can be proven before every candidate has had an evaluation, so until there have been that many
the search has every turn. Each half has its own share of the error rate.
"""

import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from shortlist.engine import method
from shortlist.engine.claims import NOBODY
from shortlist.engine.jit import inner
from shortlist.engine.method import DONE, Findings, choose, notice
from shortlist.engine.methods import best
from shortlist.engine.methods.good import pick, search
from shortlist.engine.methods.good.search import SearchState
from shortlist.engine.tally import Tally
from shortlist.question.problem import Problem
from shortlist.question.questions import Best, Good

_PROOF_SHARE = 0.5
# Once the proof has begun, the search keeps one turn in this many.
_SEARCH_TURN = 3


class EndingState(NamedTuple):
    tally: Tally
    search: SearchState
    proof: Any  # The state of the method for `Best`.


def _as_best(problem: Problem) -> Problem:
    question, twin = problem.question, copy.copy(problem)
    assert isinstance(question, Good) and question.tolerance is not None
    twin.question = Best(question.maximize, question.minimize, question.subject_to, tolerance=question.tolerance)
    twin.confidence = 1 - _PROOF_SHARE * problem.delta
    return twin


def start(problem: Problem) -> EndingState:
    proof = best.start(_as_best(problem))
    return EndingState(proof.tally, search.start(problem, (1 - _PROOF_SHARE) * problem.delta, proof.tally), proof)


@inner
def _has_begun(state: EndingState) -> bool:
    return state.tally.head[0]["issued"] >= len(state.tally.issued)


@notice.register(EndingState)
def _notice(state: EndingState, events: int, candidate: int, position: int) -> None:
    notice(state.search, events, candidate, position)
    notice(state.proof, events, candidate, position)


@choose.register(EndingState)
def _choose(state: EndingState) -> int:
    if state.proof.head[0]["done"]:
        return DONE
    searched = choose(state.search)
    if searched == DONE or (searched >= 0 and not _has_begun(state)):
        return searched
    proving = choose(state.proof)
    is_search_turn = state.tally.head[0]["issued"] % _SEARCH_TURN == 0 and not state.search.pool.head[0]["even"]
    return searched if is_search_turn and searched >= 0 and proving >= 0 else proving


def _is_proven(state: EndingState) -> bool:
    return bool(state.proof.head["done"][0])


def floor(problem: Problem, state: EndingState) -> float | None:
    return findings(problem, state).bound if _is_proven(state) else pick.floor(state.search, pick.current(state.search))


def findings(problem: Problem, state: EndingState) -> Findings:
    if _is_proven(state):
        proof = best.findings(_as_best(problem), state.proof)
        return replace(proof, bound=pick.floor(state.search, proof.picks[0] if proof.picks else NOBODY))
    found = pick.findings(state.search)
    # The question is whether the pick is within the tolerance of the best, and so far that is a guess.
    found.rows["verdict"][found.picks] = method.UNDECIDED
    if found.proven or not _has_begun(state):
        return found
    proof = best.findings(_as_best(problem), state.proof)
    # Before the end, `outscored` would be a promise beyond the one error rate that the answer states.
    proof.rows["verdict"][proof.rows["verdict"] == method.OUTSCORED] = method.UNDECIDED
    # What the proof says of rivals is measured against its own guess.
    usable = (proof.rows["verdict"] == method.OVER_LIMIT) | (proof.picks == found.picks)
    usable[found.picks] &= proof.picks == found.picks
    rows = np.where(usable & (found.rows["verdict"] == method.UNDECIDED), proof.rows, found.rows)
    return replace(found, rows=rows, provable_tolerance=proof.provable_tolerance, provable_picks=proof.provable_picks)
