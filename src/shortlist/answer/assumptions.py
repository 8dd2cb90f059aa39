"""What an answer takes on trust, and the error rates that it then promises."""

from shortlist.answer import scope
from shortlist.answer.reading import Reading
from shortlist.engine.methods.above.state import controls_fdr
from shortlist.phrases import percent
from shortlist.question.metrics import Bounded, SubGaussian
from shortlist.question.problem import Problem
from shortlist.question.questions import Above, Good


def metric_assumptions(problem: Problem) -> list[str]:
    lines = []
    for name, metric in problem.metrics.items():
        if isinstance(metric, Bounded):
            span = f"[{metric.low:.15g}, {metric.high:.15g}]"
            clipped = f"{name} is clipped to {span}, and the answer speaks of its clipped mean."
            lines.append(clipped if metric.clip else f"{name} always lies in {span}.")
        elif isinstance(metric, SubGaussian):
            lines.append(f"The noise in {name} is sub-Gaussian with sigma {metric.sigma:g}.")
    for name in dict.fromkeys(region.name for region in problem.custom_regions):
        lines.append(f"The functions of the region {name} never overstate a distance.")
    if problem.independent_metrics:
        lines.append("The metrics of one evaluation are independent of each other.")
    return lines


def assumptions(reading: Reading) -> list[str]:
    problem = reading.problem
    lines = ["Each candidate's evaluations are independent draws from a distribution that does not change."]
    if problem.items is not None:
        lines = scope.assumptions(problem)
    lines += metric_assumptions(problem)
    lines += _error_rates(problem)
    lines.append(f"The intervals hold all together, at every moment, with {percent(problem.confidence)} confidence.")
    return [*lines, *reading.circumstances.assumptions]


def _error_rates(problem: Problem) -> list[str]:
    question, rate = problem.question, percent(problem.delta)
    if isinstance(question, Good):
        return [f"The chance that the bound on the pick, or any verdict, is ever wrong is at most {rate}."]
    if not isinstance(question, Above):
        return []
    if controls_fdr(problem):
        hits = f"The false discovery rate, which is the expected share of false hits, is at most {rate}"
    else:
        hits = f"The family-wise error rate, which is the chance of any false hit, is at most {rate}"
    lines = [f"{hits}, whenever the study is stopped."]
    if question.control == "fdr" and not controls_fdr(problem):
        lines.append("Candidates share items, so that stricter rate stands in for the false discovery rate.")
    return [*lines, f"Apart from that, the chance that any candidate is wrongly ruled out is at most {rate}."]
