"""A function in a Python file, such as "patients.py:treat", or in a module, such as "trial.patients:treat"."""

import asyncio
import importlib
import os
import sys
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from shortlist.errors import EvaluationError, InputError, suggest
from shortlist.study.running.workers.task import Evaluate, describe_error, is_async
from shortlist.study.tickets import Ticket

_loading = threading.Lock()


def load_function(reference: str, folder: Path, timeout: float | None = None) -> Evaluate:
    """Loads it now, so that a mistake costs no ticket. `folder` becomes the working directory."""
    place, _, name = reference.rpartition(":")
    if not place or not name.isidentifier():
        raise InputError(f"The evaluator's function must be written as 'file.py:name', not {reference!r:.200}.")
    source = None
    if place.endswith(".py"):
        place = str(folder / place)
        try:
            source = Path(place).read_bytes()
        except (OSError, ValueError) as error:
            raise InputError(f"The evaluator {place} cannot be read: {getattr(error, 'strerror', error)}.") from None
    function = _Function(str(folder), place, source, name)
    if is_async(function.load()):
        return _AsyncFunction(function, timeout)
    if timeout is not None:
        raise InputError(
            "A plain Python function cannot be stopped from outside, so it takes no timeout. "
            "Make it an `async def`, or run it as a command."
        )
    return function


@dataclass(frozen=True)
class _Function:
    """Carries its file's source, so that a worker on another machine loads the same code, and only once."""

    folder: str
    place: str
    source: bytes | None
    name: str

    def __call__(self, ticket: Ticket) -> Any:
        return self.load()(ticket)

    def load(self) -> Evaluate:
        with _loading:
            return _load(self)


@dataclass(frozen=True)
class _AsyncFunction:
    function: _Function
    timeout: float | None

    async def __call__(self, ticket: Ticket) -> Any:
        evaluation = self.function(ticket)
        try:
            async with asyncio.timeout(self.timeout) as deadline:
                return await evaluation
        except TimeoutError:
            if deadline.expired():
                raise EvaluationError(f"it took longer than its timeout of {self.timeout:g} seconds.") from None
            raise


@cache
def _load(function: _Function) -> Evaluate:
    if os.path.isdir(function.folder):
        os.chdir(function.folder)
    sys.path.insert(0, os.path.dirname(function.place) or function.folder)
    try:
        module = _run_file(function.place, function.source) if function.source is not None else _import(function.place)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise EvaluationError(f"Loading the evaluator {function.place} failed: {describe_error(error)}") from error
    found = getattr(module, function.name, None)
    if not callable(found):
        functions = [name for name, value in vars(module).items() if callable(value)]
        hint = suggest(function.name, functions) if functions else "It has none."
        raise InputError(f"{function.place} has no function {function.name!r}. {hint}")
    return found


def _run_file(path: str, source: bytes) -> ModuleType:
    # A file named like a module in use, such as select.py, must not replace it.
    name = Path(path).stem
    module = ModuleType(f"{name}_evaluator" if name in sys.modules else name)
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(source, path, "exec"), vars(module))
    return module


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if f"{name}.".startswith(f"{error.name}."):
            raise InputError(f"The evaluator's module {name!r} cannot be found.") from None
        raise
