"""Keeps each method's numbers in a file of its own, so that one can be run again without the others."""

import json
import sys
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Store:
    folder: Path
    methods: Collection[str] | None  # Those to run. None means all. The others are read, where they are kept.

    def numbers(self, part: str, method: str, measure: Callable[[], Any]) -> Any:
        path = self.folder / part / f"{method}.json"
        if self.methods is None or method in self.methods:
            started = time.process_time()
            measured = measure()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(measured), encoding="utf-8")
            print(f"{part}, {method}: {time.process_time() - started:.0f} s of CPU", file=sys.stderr, flush=True)
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None
