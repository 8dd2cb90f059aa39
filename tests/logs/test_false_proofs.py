"""Logs that would give a wrong or overstated "proven" if they were read naively."""

import pytest

import shortlist as sl

BEST = sl.Best(maximize="s")


def test_a_strict_quantile_met_exactly_is_within_the_limit():
    rows = [{"candidate": "A", "item": item, "s": item > 0, "t": 1 + 9 * (item == 0)} for item in range(20)]
    rows += [{"candidate": "B", "item": item, "s": item > 9, "t": 1} for item in range(20)]
    answer = sl.analyze(rows, sl.Best(maximize="s", subject_to=["p95(t) < 2"]), item="item", scope="items")
    assert (answer.status, answer.picks) == ("proven", ["A"])


@pytest.mark.parametrize("column", ["item", "Question", "instance_id", "Task ID"])
def test_repeated_items_count_once_without_being_asked(column):
    rows = [{"candidate": name, column: item, "s": name == "A" or item == 0} for name in "AB" for item in range(3)]
    answer = sl.analyze(rows * 100, BEST)
    assert (answer.status, answer.evaluations) == ("undecided", 6)


def test_repeats_in_the_columns_of_several_rows_need_an_item():
    judges = [f"j{number}" for number in range(10)]
    rows = [{"candidate": name, "task": task} | dict.fromkeys(judges, name == "A") for name in "AB" for task in "wxyz"]
    options = {"candidate": "candidate", "repeats": {"s": judges}}
    with pytest.raises(sl.InputError, match="--item"):
        sl.analyze(rows, BEST, **options)
    assert sl.analyze(rows, BEST, item="task", **options).evaluations == 8


@pytest.mark.parametrize("read", [sl.analyze, sl.replay])
def test_the_sentence_says_who_was_left_out(read):
    rows = [
        {"candidate": name, "s": name != "A"}
        for name, count in {"A": 100, "B": 100, "C": 99}.items()
        for _ in range(count)
    ]
    assert read(rows, BEST, min_rows=100).summary.endswith("(2 candidates judged, 1 left out).")


def test_hits_on_partly_shared_items_are_family_wise():
    rows = [{"candidate": name, "item": item, "s": item % 9 > 0} for name in "AB" for item in range(60)][1:]
    answer = sl.analyze(rows, sl.Above("s", threshold=0.5), item="item", missing="ignore")
    assert answer.to_dict()["question"]["control"] == "fwer"
