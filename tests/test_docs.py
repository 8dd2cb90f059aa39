"""Runs the examples in the README and the docs, page by page, in a scratch folder."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"^(?:<!-- (file|not run): (.+?) -->\n)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:|#)([^)#\s]+)")


def runnable(page):
    return [
        (mark, name, language, code)
        for mark, name, language, code in BLOCK.findall(page.read_text(encoding="utf-8"))
        if mark == "file"
        or (not mark and (language == "python" or (language == "sh" and code.startswith("shortlist"))))
    ]


def page_name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)], ids=page_name)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("*.db*"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setattr(sys, "argv", ["example"])
    namespace = {"__name__": "__main__"}
    for mark, name, language, code in runnable(page):
        if mark == "file":
            Path(name).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(compile(code, page_name(page), "exec"), namespace)
        else:
            run = subprocess.run(["sh", "-ec", code], capture_output=True, text=True, timeout=600)
            assert run.returncode == 0, f"{code}\n{run.stdout}\n{run.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    assert [target for target in LINK.findall(prose) if not (page.parent / target).exists()] == []
