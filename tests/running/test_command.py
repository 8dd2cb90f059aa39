import asyncio
import json
import sys

import pytest

import shortlist as sl
from shortlist.evaluators import Command
from tests.running.helpers import NAMES, wait_until

ECHO = """
import json, os, sys
print(json.dumps([sys.argv[1:], os.environ["SHORTLIST_CANDIDATE"], json.load(sys.stdin), os.getcwd()]))
"""


def call(command, name="a", **options):
    return asyncio.run(Command(command, **options)(sl.Ticket(7, name, "q 1", 2)))


def python(code):
    return [sys.executable, "-S", "-c", code]


@pytest.mark.parametrize("name", [*NAMES, "{item}", "$(touch x)", "two\nlines", 'it\'s "q" \\1'])
def test_names_reach_the_command_as_they_are(name, tmp_path):
    (tmp_path / "echo.py").write_text(ECHO)
    assert call("{python} -S echo.py {candidate} --on={item} {id}/{draw} '{\"k\": 1}'", name, folder=tmp_path) == [
        [name, "--on=q 1", "7/2", '{"k": 1}'],
        name,
        {"id": 7, "candidate": name, "item": "q 1", "draw": 2},
        str(tmp_path),
    ]
    assert [path.name for path in tmp_path.iterdir()] == ["echo.py"]


@pytest.mark.parametrize(
    "printed", [b'{"s": 1}', b'loading \xff\n{"s": 0}\n{"s": 1}\n\n', b'{\n "s": 1\n}', b'\xef\xbb\xbf{"s": 1}\r\n']
)
def test_the_result_is_the_whole_output_or_its_last_line(printed):
    assert call(python(f"import os; os.write(1, {printed!r})")) == {"s": 1}


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("pass", "printed nothing"),
        ("print('score: 1')", "last line is 'score: 1'"),
        ("print('[' * 100000)", "must print its result as JSON"),
        ("print(1); raise SystemExit(3)", "ended with status 3"),
        ("1 / 0", "(?s)status 1.*ZeroDivisionError"),
        ("import os; os.kill(os.getpid(), 9)", "ended by signal 9"),
        ("while True: print('x' * 100000)", "more than the limit of 16 MiB"),
    ],
)
def test_failures_name_their_cause(code, message):
    with pytest.raises(sl.EvaluationError, match=message) as raised:
        call(python(code))
    assert len(str(raised.value)) < 1_500


def test_a_flood_on_standard_error_does_no_harm():
    assert call(python("import sys; sys.stderr.write('x' * 30_000_000); print(1)")) == 1


@pytest.mark.parametrize("ending", ["wait", "echo 1"])
def test_no_child_outlives_the_evaluation(ending, tmp_path):
    psutil = pytest.importorskip("psutil")
    command = ["sh", "-c", f"trap '' TERM; sleep 600 & echo $! > child; {ending}"]
    if ending == "wait":
        with pytest.raises(sl.EvaluationError, match="timeout of 1 seconds"):
            call(command, folder=tmp_path, timeout=1)
    else:
        assert call(command, folder=tmp_path) == 1
    child = int((tmp_path / "child").read_text())
    wait_until(
        lambda: not any(p.pid == child and p.info["status"] != "zombie" for p in psutil.process_iter(["status"]))
    )


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ([], "empty"),
        ("score {candidate} | tail", "no shell"),
        ("score 'open", "cannot be split"),
        (["score", "--name={canddate}"], "Did you mean 'candidate'"),
        (["bash", "-lc", "score {candidate}"], "SHORTLIST_CANDIDATE"),
        (["bash", "-o", "pipefail", "-c", "score {candidate}"], "SHORTLIST_CANDIDATE"),
        (["env", "/usr/bin/python3", "-u", "-c", "print('{item}')"], "SHORTLIST_ITEM"),
    ],
)
def test_mistakes_in_a_command_are_refused(command, message):
    with pytest.raises(sl.InputError, match=message):
        Command(command)


def test_a_script_may_have_its_own_option_c(tmp_path):
    (tmp_path / "echo.py").write_text(ECHO)
    assert call(["{python}", "echo.py", "-c", "{candidate}"], folder=tmp_path)[0] == ["-c", "a"]


def test_a_command_is_an_evaluator_for_the_library():
    study = sl.Study(["0", "1"], {"s": sl.Bounded(0, 1)}, sl.Best(maximize="s"))
    answer = study.run(Command(["echo", json.dumps({"s": "X"}).replace('"X"', "{candidate}")]), 200, workers=4)
    assert (answer.status, answer.picks) == ("proven", ["1"])
