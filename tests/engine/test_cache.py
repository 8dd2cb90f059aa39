"""Compiled code that an earlier release left behind."""

import os
import subprocess
import sys

KERNEL = """
from shortlist.engine.jit import kernel

@kernel
def first(pair):
    return pair.one
"""
PAIR = """
from collections import namedtuple

Pair = namedtuple("Pair", "one other")
"""


def test_a_cache_that_names_a_moved_type_is_replaced(tmp_path):
    def run(home):
        script = f"from kernels import first; from {home} import Pair; print(first(Pair(7, 8)))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        return done.stdout.strip(), "compiling" in done.stderr

    (tmp_path / "kernels.py").write_text(KERNEL)
    (tmp_path / "before.py").write_text(PAIR)
    assert run("before") == ("7", True)
    (tmp_path / "before.py").rename(tmp_path / "after.py")
    assert [run("after"), run("after")] == [("7", True), ("7", False)]
