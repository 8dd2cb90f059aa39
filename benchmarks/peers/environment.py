"""A virtual environment for each peer, because their pins clash with ours and with each other's."""

import hashlib
import json
import os
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

FOLDER_VARIABLE = "SHORTLIST_PEERS"
DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "build" / "peers"
SCRIPTS = Path(__file__).resolve().parent / "scripts"


class PeerError(RuntimeError):
    """A peer could not be installed, or its script failed."""


@dataclass(frozen=True)
class Peer:
    name: str
    requirements: tuple[str, ...]

    @property
    def folder(self) -> Path:
        """Named after the pins and the interpreter, so that a change to either gives a new environment."""
        digest = hashlib.sha256(repr((self.requirements, sys.version)).encode()).hexdigest()[:8]
        return Path(os.environ.get(FOLDER_VARIABLE) or DEFAULT_FOLDER).resolve() / f"{self.name}-{digest}"

    def install(self) -> Path:
        """Make the environment unless it is there already, and return its Python."""
        python = self.folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        # Written last, so that an interrupted installation starts over.
        complete = self.folder / "complete"
        if not complete.exists():
            print(f"Installing {self.name} in {self.folder} (once)", file=sys.stderr)
            venv.create(self.folder, clear=True, with_pip=bool(self.requirements))
            if self.requirements:
                self._call(python, "-m", "pip", "install", "--quiet", *self.requirements)
            complete.touch()
        return python

    def run(self, script: Path, **arguments):
        """Run a script that reads its arguments as JSON and prints JSON on its last line."""
        # Peers print notices as they load, hence the last line.
        lines = self._call(self.install(), script.resolve(), stdin=json.dumps(arguments)).splitlines()
        try:
            return json.loads(lines[-1])
        except (IndexError, json.JSONDecodeError):
            raise PeerError(f"{script.name} did not end with a line of JSON: {lines[-3:]}") from None

    def _call(self, python: Path, *command, stdin: str = "") -> str:
        # -I keeps our PYTHONPATH and the user's own packages out.
        done = subprocess.run([python, "-I", *command], input=stdin, capture_output=True, text=True, cwd=self.folder)
        if done.returncode:
            raise PeerError(f"{self.name} ended with status {done.returncode}:\n{done.stderr[-2000:]}")
        return done.stdout
