"""What a new machine sees: light imports, one compile, a cache that notices edits, and a wheel that works."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent

DRAW = """
import numpy as np
from shortlist.engine.steps import draw_one
from shortlist.worlds.simulated import from_means
result = np.zeros(1)
draw_one(from_means([0.0], 1.0), 0, 0, result)
print(result[0])
"""


def python(*arguments, **environment):
    run = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run


def test_help_imports_nothing_heavy():
    run = python("-X", "importtime", "-m", "shortlist", "--help")
    imported = {line.rsplit("|", 1)[-1].strip() for line in run.stderr.splitlines()}
    assert "replay" in run.stdout
    assert "typer" in imported
    assert not imported & {"numba", "polars", "scipy", "sqlalchemy", "fastapi"}


def test_only_the_first_process_compiles_until_any_engine_source_changes(tmp_path):
    shutil.copytree(ROOT / "src/shortlist", tmp_path / "shortlist", ignore=shutil.ignore_patterns("__pycache__"))
    environment = {"PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = python("-c", DRAW, **environment), python("-c", DRAW, **environment)
    assert "compiling" in first.stderr
    assert (second.stdout, second.stderr) == (first.stdout, "")

    # The kernel is in another file, so Numba's own check would miss this.
    callee = tmp_path / "shortlist/engine/chance.py"
    callee.write_text(callee.read_text().replace("return radius *", "return -radius *"))
    assert float(python("-c", DRAW, **environment).stdout) == -float(first.stdout)


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    python("-m", "build", "--wheel", "--no-isolation", "--outdir", str(tmp_path), str(ROOT))
    packed = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    sources = (path for path in (ROOT / "src").rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    assert {path.relative_to(ROOT / "src").as_posix() for path in sources} <= packed
