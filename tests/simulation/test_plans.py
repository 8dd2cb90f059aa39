import json

import numpy as np
import pytest

import shortlist as sl
from shortlist.views.terminal import as_text
from tests.logs.conftest import command, save  # noqa: F401
from tests.rates import most_errors

RATES = {"A": 0.3, "B": 0.21, "C": 0.2, "D": 0.19, "E": 0.18}
DOSES = {
    "25mg": {"effective": 0.34, "infection": 0.259},
    "75mg": {"effective": 0.469, "infection": 0.184},
    "150mg": {"effective": 0.465, "infection": 0.209},
    "300mg": {"effective": 0.537, "infection": 0.293},
    "placebo": {"effective": 0.36, "infection": 0.36},
}
BEST = sl.Best(maximize="x")


@pytest.fixture(scope="module")
def doses():
    question = sl.Best(maximize="effective", subject_to=["infection <= 0.25"], tolerance=0.05)
    return sl.plan(DOSES, question, trials=20)


def test_the_figures_are_those_of_single_replays():
    plan = sl.plan(RATES, BEST, trials=11, seed=5)
    costs = sorted(sl.replay(RATES, BEST, seed=seed).evaluations for seed in range(5, 16))
    assert (plan.median, plan.p90, plan.unproven) == (costs[5], costs[9], 0)


def test_a_plan_foretells_what_a_real_study_costs():
    random, costs = np.random.default_rng(0), []
    for seed in range(15):
        study = sl.Study(list(RATES), {"x": sl.Bounded(0, 1)}, BEST, seed=seed)
        costs.append(study.run(lambda ticket: random.random() < RATES[ticket.candidate], budget=10**5).evaluations)
    assert sl.plan(RATES, BEST, trials=60).median == pytest.approx(np.median(costs), rel=0.35)


def test_the_cost_lies_between_the_limit_and_even_sampling(doses):
    plan = doses.to_dict()
    methods = {row["method"]: row for row in plan["methods"]}
    assert plan["information_limit"]["evaluations"] == 2462
    assert 2462 < doses.median < methods["uniform"]["median"]
    assert doses.errors <= most_errors(20, 0.05)
    json.dumps(plan, allow_nan=False)


def test_it_names_what_is_dear_and_what_would_save(doses):
    plan = doses.to_dict()
    assert {row["name"] for row in plan["dearest"][:3]} == {"75mg", "150mg", "300mg"}
    assert {row["name"]: row["claim"] for row in plan["dearest"]}["300mg"] == "infection is above 0.25"
    assert sum(row["share"] for row in plan["dearest"]) == pytest.approx(1)
    assert plan["information_limit"]["claims"][0]["text"] == "75mg outscores 150mg"
    savings = {row["change"]: row["saving"] for row in plan["looser"]}
    assert list(savings) == ["tolerance 0.1", "tolerance 0.2", "margin 0.02 on infection <= 0.25"]
    assert savings["tolerance 0.1"] > 0.2


def test_a_plan_fits_80_columns(doses):
    lines = as_text(doses, 80).splitlines()
    assert max(map(len, lines)) <= 80
    assert any(line.startswith("uniform") and line.split()[-3:] == ["20", "0", "0"] for line in lines)


def test_trials_that_hit_the_budget_give_no_median():
    plan = sl.plan({"A": 0.5, "B": 0.5, "C": 0.1}, BEST, trials=10, budget=30_000)
    assert (plan.median, plan.p90, plan.to_dict()["mean"]) == (None, None, None)
    assert plan.unproven + plan.errors >= 10 - 1
    assert "No budget is enough" in str(plan)
    assert plan.to_dict()["looser"][-1]["median"] is not None


def test_a_budget_near_the_median_hides_only_the_tail():
    free = sl.plan(RATES, BEST, trials=21)
    capped = sl.plan(RATES, BEST, trials=21, budget=free.median + 1)
    assert (capped.median, capped.p90, capped.unproven) == (free.median, None, 10)


def test_errors_are_counted():
    plan = sl.plan({"A": 0.5, "B": 0.499}, BEST, trials=200, confidence=0.5, budget=2000)
    assert 0 < plan.errors <= most_errors(200, 0.5)


@pytest.mark.parametrize(
    ("source", "options", "limit", "approximate"),
    [
        (RATES, {}, 866, False),
        ({"A": 3, "B": 2}, {"metrics": sl.SubGaussian(2)}, 85, False),
        ({"candidate": list("AAABBB"), "x": [0, 1, 5, 0, 1, 2]}, {}, 47, True),
    ],
)
def test_the_limit_for_each_kind_of_metric(source, options, limit, approximate):
    found = sl.plan(source, BEST, trials=2, **options).to_dict()["information_limit"]
    assert (found["evaluations"], found["approximate"]) == (pytest.approx(limit, rel=0.02), approximate)


def test_minimizing_mirrors_the_limit():
    plan = sl.plan({name: 1 - rate for name, rate in RATES.items()}, sl.Best(minimize="x"), trials=2)
    assert plan.to_dict()["information_limit"]["evaluations"] == pytest.approx(866, rel=0.02)


def test_plans_for_hits_and_for_a_good_candidate():
    rates = {f"c{number}": 0.8 if number < 5 else 0.3 for number in range(50)}
    hits = sl.plan(rates, sl.Above("x", 0.5, count=3), trials=10)
    assert hits.median < 2000
    assert hits.to_dict()["false_share"] <= 0.05
    good = sl.plan(rates, sl.Good(maximize="x"), trials=10, budget=2000)
    assert (good.median, good.to_dict()["shortfall"]) == (None, 0)
    assert 0.6 < good.to_dict()["bound"] < 0.8
    assert "shortfall" in str(good)


def test_the_command_compares_methods(command, save):  # noqa: F811
    save("candidate,x", RATES.items())
    answer = command.json("replay log.csv --maximize x --trials 3 --method tf-lucb-c")
    medians = {row["method"]: row["median"] for row in answer["plan"]["methods"]}
    assert (answer["method"], list(medians)) == ("tf-lucb-c", ["tf-lucb-c", "default", "uniform"])
    assert medians["default"] < medians["tf-lucb-c"]
    assert "9 in 10" in command.text("replay log.csv --maximize x --method default --method uniform")
