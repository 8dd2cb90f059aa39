"""Each failure of a store ends in a clear error or a recovery, with nothing lost."""

import logging
import os
import resource
import signal
import sqlite3
import sys
import tempfile
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import shortlist as sl
from shortlist.storage import backends, shown
from shortlist.storage.database import Database
from tests.storage.cluster import PASSWORD
from tests.storage.support import advance, in_child, new_study, result, sql

NOBODY = 65534


@pytest.mark.parametrize("limit", ["pages", "file size"])
def test_a_full_disk_refuses_the_result_and_takes_it_later(path, limit):
    def work():
        study = new_study(path)
        held = study.ask_many(2000)
        connection = study._journal._database._connection
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)

        def leave_room(pages):
            if limit == "pages":
                used = connection.exec_driver_sql("PRAGMA page_count").scalar()
                connection.exec_driver_sql(f"PRAGMA max_page_count = {used + pages}")
            else:
                used = Path(f"{path}-wal").stat().st_size
                resource.setrlimit(resource.RLIMIT_FSIZE, (used + 20_000 * pages, resource.RLIM_INFINITY))

        leave_room(2)
        told = 0
        with pytest.raises(sl.StorageError, match=r"studies\.db cannot be used: the disk is full"):
            for ticket in held:
                study.tell(ticket, result(ticket))
                told += 1
        assert told > 0 and study.answer().evaluations == told
        leave_room(10_000)
        study.tell_many((ticket, result(ticket)) for ticket in held)

    reference = new_study()
    reference.tell_many((ticket, result(ticket)) for ticket in reference.ask_many(2000))
    in_child(work)
    assert sl.Study.open(path).answer().to_dict() == reference.answer().to_dict()


@pytest.mark.parametrize("folder_mode", [0o777, 0o555])
def test_a_read_only_file_can_be_read_and_says_why_it_cannot_be_written(folder_mode):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "studies.db")
        with new_study(path) as study:
            advance(study, 10)
            expected = study.answer().to_dict()
        path.chmod(0o444)
        os.chmod(folder, folder_mode)
        before = path.read_bytes()

        def work():
            if os.geteuid() == 0:  # Permissions do not bind root.
                os.setuid(NOBODY)
            assert sl.Study.open(path, read_only=True).answer().to_dict() == expected
            assert sl.list_studies(path)[0].evaluations == 10
            with pytest.raises(sl.StorageError, match="read-only"):
                new_study(path).ask()

        in_child(work)
        assert path.read_bytes() == before and os.listdir(folder) == ["studies.db"]


@pytest.mark.parametrize("content", [b"candidate,right\n" * 100, b"x", b"\n"])
def test_a_file_that_is_not_a_database_is_left_alone(path, content):
    path.write_bytes(content)
    for use in (new_study, sl.Study.open, sl.list_studies):
        with pytest.raises(sl.InputError, match="not a database"):
            use(path)
    assert path.read_bytes() == content and list(path.parent.iterdir()) == [path]


def test_wrong_places_are_named_and_nothing_is_created(path):
    for use, place, message in [
        (sl.Study.open, path, "There is no store at"),
        (sl.list_studies, path, "There is no store at"),
        (new_study, path.parent, "is a folder"),
        (new_study, path.parent / "missing" / "studies.db", "does not exist"),
        (new_study, "", "must name a file"),
        (new_study, "sqlite://", "must name a file"),
        (new_study, 7, "must be a path or a database URL"),
    ]:
        with pytest.raises(sl.InputError, match=message):
            use(place)
    with pytest.raises(sl.InputError, match="printable"):
        new_study(path, name="two\nlines")
    assert list(path.parent.iterdir()) == []


def test_odd_file_names_and_sqlite_urls_name_the_same_file(tmp_path):
    odd = tmp_path / "100% a?b#c 模型.db"
    advance(new_study(odd), 2)
    assert sl.Study.open(str(odd)).started == 2 and odd.exists()
    advance(new_study(f"sqlite:///{tmp_path}/plain.db"), 3)
    assert sl.Study.open(tmp_path / "plain.db").started == 3


def test_another_programs_tables_are_kept(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("CREATE TABLE studies (id); CREATE TABLE alembic_version (version_num)")
    assert sl.list_studies(path) == []
    advance(new_study(path), 1)
    assert sql(path, "SELECT * FROM studies") == sql(path, "SELECT * FROM alembic_version") == []


def test_a_store_from_a_newer_release_is_refused_untouched(database):
    with new_study(database) as study:
        advance(study, 5)
    sql(database, "UPDATE shortlist_format SET version_num = '99'")
    before = isinstance(database, Path) and database.read_bytes()
    for use in (new_study, sl.Study.open, sl.list_studies):
        with pytest.raises(sl.InputError, match="format 99, from a newer release"):
            use(database)
    assert not before or database.read_bytes() == before


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM shortlist_events WHERE number = 4",
        "UPDATE shortlist_events SET candidate = 3 WHERE number = 3",
        "UPDATE shortlist_events SET result = '[1]' WHERE number = 4",
        "UPDATE shortlist_events SET result = '[NaN, 1]' WHERE number = 4",
        "UPDATE shortlist_events SET result = '[9, 1]' WHERE number = 4",
        "UPDATE shortlist_events SET result = 'oops' WHERE number = 4",
        "UPDATE shortlist_events SET kind = 'what' WHERE number = 4",
        "UPDATE shortlist_events SET draw = 999 WHERE number = 3",
        "DELETE FROM shortlist_records",
    ],
)
def test_a_damaged_log_is_reported_and_never_folded(path, harm):
    advance(new_study(path, items=list(range(9))), 5)
    sql(path, harm)
    with pytest.raises(sl.StorageError, match="is damaged"):
        sl.Study.open(path)


def test_a_failed_commit_never_leaves_memory_ahead_of_the_log(database, monkeypatch):
    study = new_study(database)
    ticket = study.ask()
    for failure in (sl.StorageError("no luck"), KeyboardInterrupt()):

        def commit(_, failure=failure):
            raise failure

        with monkeypatch.context() as patch, pytest.raises(type(failure)):
            patch.setattr(Database, "commit", commit)
            with study.transaction():
                study.tell(ticket, result(ticket))
                study.ask_many(5, key="k")
                study.on_error = "retry"
        assert (study.started, study.open_tickets(), study.on_error) == (1, [ticket], "stop")
    assert len(study.ask_many(2, key="k")) == 2


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_ctrl_c_at_the_start_of_any_function_leaves_a_study_that_works(storage):
    study, reference = new_study(storage), new_study()
    other = sl.Study.open(storage) if storage else study
    kept = []  # A notebook keeps the last traceback, and with it every frame.

    def interrupt(frame, *_):
        if "shortlist" in frame.f_code.co_filename and next(calls) == moment:
            raise KeyboardInterrupt

    for moment in count():
        ticket, calls = study.ask(), count()
        assert ticket == advance(reference, 1)[0]
        sys.settrace(interrupt)
        try:
            with study.transaction():
                study.tell(ticket, result(ticket))
        except KeyboardInterrupt as error:
            kept.append(error)
        finally:
            sys.settrace(None)
        if next(calls) <= moment:
            break
        study.tell(ticket, result(ticket))
        with ThreadPoolExecutor(1) as thread:
            assert thread.submit(lambda: other.answer().evaluations).result() == study.started
        assert study._journal.can_repeat() or not storage
    assert len(kept) > 10 and other.answer().to_dict() == reference.answer().to_dict()


def test_a_lock_that_is_never_released_ends_in_an_error(database, monkeypatch):
    monkeypatch.setattr(backends, "LOCK_SECONDS", 0.1)
    holder, other = new_study(database), new_study(database)
    with holder.transaction(), pytest.raises(sl.StorageError, match="kept it locked"):
        other.ask()
    assert other.ask().id == 1


def test_a_writer_waits_for_as_long_as_others_make_progress(path, monkeypatch):
    monkeypatch.setattr(backends, "LOCK_SECONDS", 0.1)
    study, beats = new_study(path), iter([1, 2, 3])
    with closing(sqlite3.connect(path, isolation_level=None)) as other:

        def activity(*_):
            if (beat := next(beats)) == 3:
                other.execute("COMMIT")
            return beat

        monkeypatch.setattr(backends.SQLite, "activity", activity)
        other.execute("BEGIN IMMEDIATE")
        assert study.ask().id == 1


def test_a_study_rides_out_a_crash_of_postgresql(cluster, monkeypatch):
    url, reference = cluster.new_store(), new_study()
    study = new_study(url)
    assert advance(study, 20) == advance(reference, 20)
    ticket = study.ask()
    cluster.stop()
    restart = threading.Timer(0.2, cluster.start)
    try:
        with monkeypatch.context() as patch, pytest.raises(sl.StorageError, match="already accepted are safe"):
            patch.setattr(backends, "RECONNECT_SECONDS", 0.1)
            study.tell(ticket, result(ticket))
    finally:
        restart.start()
    study.tell(ticket, result(ticket))
    restart.join()
    advance(reference, 1)
    assert advance(study, 20) == advance(reference, 20)
    assert sl.Study.open(url).answer().to_dict() == reference.answer().to_dict()


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_result_counts_once_when_the_connection_drops_at_its_commit(cluster, is_saved, monkeypatch):
    url = cluster.new_store()
    study, commit = new_study(url), Database.commit
    ticket = study.ask()

    def dropped(database):
        monkeypatch.setattr(Database, "commit", commit)
        if is_saved:
            database._connection.exec_driver_sql("COMMIT")
        process = database._connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        sql(url, "SELECT pg_terminate_backend(CAST(:process AS integer), 5000)", process=process)
        commit(database)

    monkeypatch.setattr(Database, "commit", dropped)
    study.tell(ticket, result(ticket))
    assert study.answer().evaluations == sl.Study.open(url).answer().evaluations == 1


def test_passwords_reach_no_message_and_no_log(cluster, caplog, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    caplog.set_level(logging.DEBUG)
    host, url = f"127.0.0.1:{cluster.port}", cluster.new_store()
    for wrong in [
        url,  # It holds no study.
        cluster.url("absent"),
        f"postgresql://tester:{PASSWORD}x@{host}/postgres",
        f"postgresql://tester@{host}/postgres?password={PASSWORD}x",
        f"postgresql://tester:x@{PASSWORD}@{host}/postgres",
        f"postgresql://tester:{PASSWORD}/postgres",
        f"postgresql://tester:{PASSWORD}@{host}/postgres?port={PASSWORD}",
        f"postgresql://tester:{PASSWORD}@{host}/postgres?sslmode=sometimes",
        f"postgresql:tester:{PASSWORD}@{host}/postgres",
        f"mysql://tester:{PASSWORD}@{host}/postgres",
        f"host=127.0.0.1 password={PASSWORD}",
        Path(url),
    ]:
        with pytest.raises(sl.ShortlistError) as refusal:
            sl.Study.open(wrong)
        assert PASSWORD not in "".join(traceback.format_exception(refusal.value))
    study = new_study(url)
    advance(study, 3)
    seen = [caplog.text, shown(url), study, study.answer().to_dict(), study.log(), sl.list_studies(url)]
    assert PASSWORD not in repr(seen) and shown(url) == f"postgresql://tester:***@{host}/postgres"
    assert list(tmp_path.iterdir()) == []
