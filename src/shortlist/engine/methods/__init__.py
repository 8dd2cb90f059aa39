"""The table of methods. A new one is a module that follows `engine.method`, and a line here."""

from importlib import import_module
from typing import Any

from shortlist.errors import InputError
from shortlist.question import checks
from shortlist.question.problem import Problem

# (question, method): its module in this package.
METHODS = {
    ("best", "default"): "best",
    ("best", "uniform"): "best",
    ("best", "tf-lucb-b"): "papers.top_feasible",
    ("best", "tf-lucb-cb"): "papers.top_feasible",
    ("best", "tf-lucb-c"): "papers.top_feasible",
    ("best", "tf-ae-c"): "papers.top_feasible",
    ("best", "ffaf-c"): "papers.top_feasible",
    ("best", "ffaf-cb"): "papers.top_feasible",
    ("good", "default"): "good",
    ("good", "uniform"): "good",
    ("good", "bucb"): "papers.bucb",
    ("good", "lucb"): "papers.lucb",
    ("above", "default"): "above",
    ("above", "uniform"): "above",
    ("above", "bucb"): "papers.bucb",
    ("above", "ucb"): "papers.ucb",
}


def load_method(problem: Problem) -> Any:
    checks.one_of(problem.method, "method", list(dict.fromkeys(name for _, name in METHODS)))
    kind = problem.question.kind
    if (kind, problem.method) not in METHODS:
        fitting = ", ".join(name for question, name in METHODS if question == kind)
        raise InputError(
            f"The method {problem.method!r} does not answer {type(problem.question).__name__}. These do: {fitting}."
        )
    return import_module(f"{__name__}.{METHODS[kind, problem.method]}")
