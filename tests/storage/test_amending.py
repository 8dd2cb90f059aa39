"""A wrong declaration or a mistyped result costs no paid evaluation."""

import random

import pytest

import shortlist as sl
from tests.storage.support import METRICS, advance, clear_result, new_study, result

WIDER = {"cost": sl.Bounded(0, 9)}


def without_notes(study):
    return study.answer().to_dict() | {"notes": None}


def test_a_wider_range_keeps_every_ticket_and_takes_the_refused_result(storage):
    old = new_study(storage, on_error="continue", lease=500)
    advance(old, 30)
    lost, waiting = old.ask_many(2, key="plate")
    old.fail(lost)
    with pytest.raises(sl.InputError, match="`amend`"):
        old.tell(waiting, {"right": 1, "cost": 5})

    new = old.amend(WIDER, name="wider")
    assert new.log() == old.log() and new.ask_many(2, key="plate") == [lost, waiting]
    assert (new.open_tickets(), new.lost_tickets(), new.on_error, new.lease) == ([waiting], [lost], "continue", 500)
    new.tell(waiting, {"right": 1, "cost": 5})
    assert (new.answer().evaluations, old.answer().evaluations) == (31, 30)
    assert "Amended after 30 evaluations: the declaration of cost was loosened." in new.answer().to_dict()["notes"]
    if storage:
        assert [(info.name, info.evaluations) for info in sl.list_studies(storage)] == [("default", 30), ("wider", 31)]
        resumed = new_study(storage, name="wider", metrics=METRICS | WIDER)
        assert resumed.answer().to_dict() == new.answer().to_dict() and resumed.earlier_names == ["default"]


@pytest.mark.parametrize("items", [None, range(400)])
@pytest.mark.parametrize("question", [sl.Best(maximize="right"), sl.Above("right", 0.5, count=1)])
def test_a_correction_and_its_undoing_give_the_first_answer(question, items):
    first = new_study(question=question, items=items)
    tickets = advance(first, 1000, clear_result)
    wrong = first.amend(results={ticket: {"right": 0, "cost": 0} for ticket in tickets})
    assert (first.answer().status, wrong.answer().status) == ("proven", "undecided")
    right = wrong.amend(results={ticket.id: clear_result(ticket) for ticket in tickets})
    assert without_notes(right) == without_notes(first)


@pytest.mark.parametrize("items", [None, range(400)])
def test_a_correction_may_end_the_study_before_its_log_does(items):
    old = new_study(items=items)
    tickets = advance(old, 600)
    new = old.amend(results={ticket: clear_result(ticket) for ticket in tickets})
    assert (new.answer().status, new.answer().picks, new.answer().evaluations) == ("proven", ["b"], 600)


def test_a_typo_is_a_hit_until_it_is_corrected(database):
    old = sl.Study(["a", "b", "c"], {"z": sl.SubGaussian(1)}, sl.Above("z", 2, count=1), storage=database)
    ticket = old.ask()
    old.tell(ticket, 153)
    assert old.done and any("no typo" in note for note in old.answer().to_dict()["notes"])
    with pytest.raises(sl.InputError, match="`amend` corrects a result"):
        old.tell(ticket, 1.53)
    new = old.amend(results={ticket: 1.53}, name="corrected")
    assert not new.done and new.answer().picks == []
    assert [info.status for info in sl.list_studies(database)] == ["proven", "undecided"]


def test_observed_rows_are_still_known_afterwards(storage):
    chance = random.Random(0)
    rows = [{"candidate": "a", "user": user, "right": chance.random(), "cost": 0} for user in range(50)]
    old = new_study(storage)
    old.observe(rows[:30], id="user")
    assert old.amend(WIDER, name="wider").observe(rows, id="user") == 20


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({}, {}, "nothing to amend"),
        ({}, {"metrics": {"cost": sl.Bounded(0, 1)}}, "tightened or exchanged"),
        ({}, {"metrics": {"cost": sl.SubGaussian(9)}}, "tightened or exchanged"),
        ({}, {"metrics": {"kost": sl.Bounded(0, 9)}}, "Did you mean 'cost'"),
        ({}, {"metrics": {"cost": 9}}, "must be Bounded"),
        ({}, {"results": [1]}, "must map"),
        ({}, {"results": {6: {"right": 1, "cost": 0}}}, "Ticket 6 has no result to correct"),
        ({}, {"results": {7: {"right": 1, "cost": 0}}}, "Unknown ticket 7"),
        ({}, {"results": {1: {"right": 2, "cost": 0}}}, "outside its range"),
        ({}, {"metrics": WIDER, "name": "default"}, "named 'default' already"),
        ({}, {"metrics": WIDER, "name": None}, "needs a name of its own"),
        ({"metrics": METRICS | {"cost": sl.Bounded(0, 2, clip=True)}}, {"metrics": WIDER}, "stored clipped"),
        ({"metrics": METRICS | {"cost": sl.SubGaussian(2)}}, {"metrics": {"cost": sl.SubGaussian(1)}}, "tightened"),
        ({"method": "tf-lucb-c"}, {"metrics": WIDER}, "rests on its schedule"),
    ],
)
def test_a_refused_amendment_stores_nothing(path, options, change, message):
    study = new_study(path, **options)
    advance(study, 5, result)
    study.ask()
    with pytest.raises(sl.InputError, match=message):
        study.amend(**{"name": "new"} | change)
    assert [info.name for info in sl.list_studies(path)] == ["default"]
