import csv
import json
import shlex
import sys
from typing import NamedTuple

import pytest

from shortlist.cli.app import main


class Run(NamedTuple):
    status: int
    out: str
    err: str


class Command:
    """Runs the command line in this process, in a scratch folder."""

    def __init__(self, monkeypatch, capsys):
        self.monkeypatch, self.capsys = monkeypatch, capsys

    def __call__(self, line):
        self.monkeypatch.setattr(sys, "argv", ["shortlist", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code, *self.capsys.readouterr())

    def text(self, line):
        run = self(line)
        assert run.status == 0, run.err
        return run.out

    def json(self, line):
        answer = json.loads(self.text(f"{line} --json"), parse_constant=pytest.fail)
        answer["rows"] = {row["name"]: row for row in answer["candidates"]}
        answer["verdict"] = {row["name"]: row["verdict"] for row in answer["candidates"]}
        answer["said"] = " ".join([answer["summary"], *answer["missing"], *answer["notes"]])
        return answer

    def refusal(self, line):
        run = self(line)
        assert (run.status, run.out) == (2, "")
        return run.err


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)
    return Command(monkeypatch, capsys)


@pytest.fixture
def save(tmp_path):
    def write(header, rows, name="log.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])

    return write
