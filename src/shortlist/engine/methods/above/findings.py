"""Reads the hits and verdicts off the state, without changing it."""

import numpy as np

from shortlist.engine import method
from shortlist.engine.jit import kernel
from shortlist.engine.limits import OVER, deciding_limit, proven_standing
from shortlist.engine.method import FINDING, Findings
from shortlist.engine.methods.above.certificate import hit_needed, out_needed, weakest_claim
from shortlist.engine.methods.above.state import HIT, RULED_OUT, AboveState
from shortlist.engine.tally import OBJECTIVE, SEEN, Tally
from shortlist.question.problem import Problem
from shortlist.question.questions import Above


def findings(problem: Problem, state: AboveState) -> Findings:
    rows, reach = np.zeros(len(state.rows), FINDING), state.pool.head["reach"][0]
    _judge(state, rows)
    hits = state.pool.order[:reach][state.rows["fate"][:reach] == HIT]
    return hit_findings(problem, state.tally, hits, rows, int(state.head["settled"][0]))


def progress(problem: Problem, state: AboveState) -> float:
    return float(state.head["hits"][0])


def hit_findings(problem: Problem, tally: Tally, hits: np.ndarray, rows: np.ndarray, settled: int) -> Findings:
    """Proven with `count` hits or, without a count, once all candidates are settled."""
    assert isinstance(problem.question, Above)
    count = problem.question.count
    ranked = hits[np.argsort(-tally.moments["mean"][hits, SEEN, OBJECTIVE], kind="stable")]
    return Findings(len(hits) >= count if count else settled == len(rows), ranked.tolist(), rows)


@kernel
def _judge(state: AboveState, rows: np.ndarray) -> None:
    for place in range(state.pool.head[0]["reach"]):
        candidate = state.pool.order[place]
        row, kept = rows[candidate], state.rows[place]
        if kept["fate"] == RULED_OUT:
            row["needed"] = out_needed(state, candidate)
            if proven_standing(state.limits, candidate) == OVER:
                row["verdict"], row["claim"] = method.OVER_LIMIT, method.IS_OVER
                row["subject"], _, row["evidence"] = deciding_limit(state.tally, state.limits, candidate)
            else:
                row["verdict"], row["claim"], row["evidence"] = method.OUTSCORED, method.FALLS_SHORT, kept["evidence"]
            continue
        if kept["fate"] == HIT:
            column, row["evidence"], row["needed"] = kept["column"], kept["evidence"], kept["needed"]
            row["verdict"] = method.PICKED
        else:
            column, row["evidence"] = weakest_claim(state, candidate)
            row["needed"] = hit_needed(state, candidate, state.head[0]["hits"] + 1)
        row["claim"], row["subject"] = method.PAST_THRESHOLD if column == OBJECTIVE else method.IS_WITHIN, column - 1
