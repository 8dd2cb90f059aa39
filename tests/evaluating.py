"""Lets a study in Python meet the results that the compiled simulator would draw."""

import numpy as np

from shortlist.engine.steps import draw_one
from shortlist.errors import EvaluationError


def evaluator(problem, world):
    positions = {name: index for index, name in enumerate(problem.candidates)}

    def evaluate(ticket):
        values = np.empty(len(problem.metrics))
        if draw_one(world, positions[ticket.candidate], ticket.draw, values):
            raise EvaluationError("this evaluation is lost in the data")
        return dict(zip(problem.metrics, values.tolist(), strict=True))

    return evaluate
