"""What a study does the same way in memory, on SQLite and on PostgreSQL."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import shortlist as sl
from shortlist.errors import CapReached
from shortlist.study.journal.ledger import Ledger
from shortlist.tables import read_table, write_table
from tests.storage.support import advance, clear_result, new_study, result

NAMES = ["<script>", "=1+1", "a; rm x", "[red]", "007", "模型", "'); DROP TABLE shortlist_events; --", "nul\0", "100%s"]
GAUSSIAN = {"right": sl.SubGaussian(1), "cost": sl.Bounded(0, 2)}


def outlive(lease):
    time.sleep(lease + 0.02)


def test_every_store_gives_the_same_tickets_and_answer(storage):
    study, reference = new_study(storage), new_study()
    assert advance(study, 999, clear_result) == advance(reference, 999, clear_result)
    assert study.done and study.answer().picks == ["b"]
    assert study.answer().to_dict() == reference.answer().to_dict()
    with pytest.raises(sl.Finished):
        study.ask()


def test_a_result_counts_once_and_cannot_be_changed(storage):
    study = new_study(storage)
    ticket = study.ask()
    study.tell(ticket, {"right": 1, "cost": 0.1 + 0.2})
    version = study.version
    study.tell(ticket.id, {"right": 1, "cost": 0.1 + 0.2})
    with pytest.raises(sl.InputError, match="already has the result"):
        study.tell(ticket, {"right": 1, "cost": 0.3})
    with pytest.raises(sl.InputError, match="cannot have failed"):
        study.fail(ticket)
    for unknown in (0, 2, 2**70, "1", True, None):
        with pytest.raises(sl.InputError, match="Unknown ticket"):
            study.tell(unknown, {"right": 1, "cost": 0})
    assert (study.version, study.answer().evaluations, study.ticket(1)) == (version, 1, ticket)


def test_a_batch_is_all_or_none(storage):
    study = new_study(storage)
    first, second = study.ask_many(2)
    with pytest.raises(sl.InputError, match="outside its range"):
        study.tell_many([(first, result(first)), (second, {"right": 7, "cost": 0})])
    assert study.open_tickets() == [first, second]


def test_calls_in_a_transaction_are_accepted_or_refused_on_their_own(storage):
    study = new_study(storage)
    with pytest.raises(sl.InputError, match="Unknown ticket"), study.transaction():
        first, second = study.ask(), study.ask()
        study.tell(first, result(first))
        with pytest.raises(sl.InputError, match="already has"):
            study.tell(first, {"right": 0, "cost": 2})
        study.tell(99, result(second))
    assert (study.answer().evaluations, study.open_tickets()) == (1, [second])


@pytest.mark.parametrize("call", ["ask", "ask_many", "tell", "tell_many", "fail", "observe"])
def test_an_interrupted_call_leaves_no_trace(storage, call, monkeypatch):
    study, reference = new_study(storage), new_study()
    for each in (study, reference):
        advance(each, 20)
        held = each.ask_many(3)
    calls = {
        "ask": lambda each: each.ask(),
        "ask_many": lambda each: each.ask_many(4, key="k"),
        "tell": lambda each: each.tell(held[0], result(held[0])),
        "tell_many": lambda each: each.tell_many([(ticket, result(ticket)) for ticket in held]),
        "fail": lambda each: each.fail(held[0]).kind,
        "observe": lambda each: each.observe([("a", None), ("b", None)], key="k"),
    }
    apply = Ledger.apply

    def interrupted(ledger, event):
        apply(ledger, event)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Ledger, "apply", interrupted)
        calls[call](study)
    assert study.answer().to_dict() == reference.answer().to_dict()
    assert calls[call](study) == calls[call](reference)
    assert study.answer().to_dict() == reference.answer().to_dict()


def test_a_key_gives_the_same_tickets_again(storage):
    study = new_study(storage, items=[f"item {number}" for number in range(50)])
    batch = study.ask_many(3, key="request 1")
    study.tell(batch[0], result(batch[0]))
    assert study.ask_many(3, key="request 1") == batch and study.started == 3
    assert study.ask_many(1, key="request 2")[0].id == 4
    with pytest.raises(sl.InputError, match="used to ask for 3 tickets, not 4"):
        study.ask_many(4, key="request 1")


def test_threads_share_one_budget(storage):
    study = new_study(storage)

    def work(_):
        while batch := study.ask_many(3, budget=100):
            study.tell_many([(ticket, result(ticket)) for ticket in batch])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert study.started == study.answer().evaluations == 100


def test_a_ticket_that_outlives_its_lease_is_lost_until_told(storage):
    study = new_study(storage, lease=0.05)
    dropped, renewed, worksheet = study.ask(), *study.ask_many(1, lease=600), study.ask(lease=math.inf)
    study.renew([renewed], lease=0.01)
    study.renew([renewed, renewed.id], lease=600)
    outlive(0.05)
    fresh = study.ask(lease=600)
    assert (study.lost_tickets(), study.open_tickets()) == ([dropped], [renewed, worksheet, fresh])
    study.renew([dropped])
    assert study.answer().to_dict()["lost"] == 1
    study.tell(dropped, result(dropped))
    assert (study.answer().to_dict()["lost"], study.answer().evaluations) == (0, 1)


def test_a_lapsed_ticket_is_retried_if_that_is_the_policy(storage):
    study = new_study(storage, lease=0.01, on_error="retry", metrics=GAUSSIAN)
    first = study.ask()
    outlive(0.01)
    assert study.ask() == first._replace(id=2)
    study.tell(first, result(first))
    assert study.answer().evaluations == 0
    assert "a late result was not counted" in study.log()["cause"][0]


@pytest.mark.parametrize("way_out", ["tell", "retry", "fill"])
def test_without_a_worst_value_a_lapse_blocks_until_it_is_settled(storage, way_out):
    study = new_study(storage, metrics=GAUSSIAN)
    ticket = study.ask(lease=0.01)
    outlive(0.01)
    with pytest.raises(sl.Waiting, match=r"Ticket 1 .* is lost.*Tell its result"):
        study.ask()
    assert study.lost_tickets() == [ticket]
    if way_out == "tell":
        study.tell(ticket, result(ticket))
    else:
        study.on_error = "retry" if way_out == "retry" else {"right": 0, "cost": 0}
    assert study.ask().id == 2 and study.lost_tickets() == []


def test_the_cap_on_spending_allows_for_every_ticket_without_a_result(storage):
    study = new_study(storage, spend="cost", max_spend=7, on_error={"right": 0, "cost": 0})
    told, failed, lost = study.ask_many(10)
    with pytest.raises(sl.Waiting):
        study.ask()
    study.fail(failed)
    study.abandon(lost, "gone")
    study.tell(told, {"right": 1, "cost": 1.5})
    assert study.ask_many(10) == []
    with pytest.raises(CapReached, match="'cost' past 7"):
        study.ask()
    answer = study.answer().to_dict()
    assert answer["spend"] == {"metric": "cost", "spent": 1.5, "reserved": 4, "max": 7}
    assert answer["stopped"] == "spend" and "1.5 of at most 7" in str(study.answer())
    study.tell(lost, {"right": 1, "cost": 0.5})
    assert len(study.ask_many(10)) == 1
    study.configure(max_spend=11)
    assert len(study.ask_many(10)) == 2


def test_a_run_stops_just_under_a_cap_that_was_set_midway(storage):
    study = new_study(storage)
    advance(study, 10)
    study.configure(spend="cost", max_spend=20)
    answer = study.run(result, budget=1000, workers=4).to_dict()
    assert 18 < sum(study.log()["cost"]) == pytest.approx(answer["spend"]["spent"])
    assert answer["spend"]["spent"] <= 20 and answer["stopped"] == "spend"


def test_rounding_does_not_cost_the_last_evaluation():
    study = new_study(metrics={"right": sl.Bounded(0, 1), "cost": sl.Bounded(0, 0.1)}, spend="cost", max_spend=3)
    assert study.run(lambda _: {"right": 1, "cost": 0.1}, budget=99).evaluations == 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_spend": 5}, "name it with spend="),
        ({"spend": "cots"}, "Did you mean 'cost'"),
        ({"spend": "right", "metrics": GAUSSIAN}, "must be Bounded"),
        ({"spend": "right", "metrics": {"right": sl.Bounded(0, 1, clip=True)}}, "without clipping"),
        ({"spend": "cost", "max_spend": math.nan}, "max_spend must be"),
        ({"lease": 0}, "above 0 seconds"),
        ({"lease": "1h"}, "A lease, in seconds"),
        ({"method": "bucb-typo"}, "Unknown method"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_stored(path, options, message):
    for storage in (None, path):
        with pytest.raises(sl.InputError, match=message):
            new_study(storage, **options)
    assert not path.exists()


def test_the_log_has_a_row_for_each_ticket(storage, tmp_path):
    study = new_study(storage, items=[7, 8, 9])
    told, late, failed, waiting = tickets = study.ask_many(4)
    study.tell(told, {"right": 1, "cost": 0.25})
    study.fail(late, "slow")
    study.tell(late, {"right": 0, "cost": 2})
    study.fail(failed, "bad bytes \0 \udcff")
    log = study.log()
    assert list(log) == ["ticket", "candidate", "item", "outcome", "right", "cost", "cause", "asked_at", "ended_at"]
    assert list(zip(log["ticket"], log["candidate"], log["item"], strict=True)) == [ticket[:3] for ticket in tickets]
    assert log["outcome"] == ["told", "told", "lost", "open"] and study.open_tickets() == [waiting]
    assert log["cost"] == [0.25, 2, None, None]
    assert log["cause"] == [None, "slow", r"bad bytes \0 \udcff", None]
    assert log["asked_at"][0] <= log["ended_at"][0] and log["ended_at"][3] is None
    for name in ("log.csv", "log.parquet"):
        write_table(tmp_path / name, log)
        assert len(read_table(tmp_path / name)) == 4


def test_names_stay_text(storage):
    metrics = {"cause": sl.Bounded(0, 1)}
    study = new_study(storage, candidates=NAMES, metrics=metrics, question=sl.Best("cause"), name=NAMES[6])
    study.tell_many((ticket, 1) for ticket in study.ask_many(40, key=NAMES[6]))
    log = (sl.Study.open(storage, NAMES[6]) if storage else study).log()
    assert set(log["candidate"]) == set(NAMES)
    assert (log["cause"][0], log["cause_"][0]) == (1, None)
