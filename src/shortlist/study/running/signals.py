"""Turns Ctrl-C and requests to terminate into calls, so that none can land in the middle of recording a result."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

_ENDING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def ending_signals(handle: Callable[[int], None]) -> Iterator[None]:
    """Signals that the process ignores stay ignored. Off the main thread this does nothing: none arrive there."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    process = os.getpid()
    before = {number: old for number in _ENDING if (old := signal.getsignal(number)) not in (signal.SIG_IGN, None)}

    def receive(number: int, _: FrameType | None) -> None:
        if os.getpid() == process:
            handle(number)
        else:  # A forked child inherits this handler, and must still be able to end.
            signal.signal(number, before[number])
            signal.raise_signal(number)

    try:
        for number in before:
            signal.signal(number, receive)
        yield
    finally:
        for number, old in before.items():
            signal.signal(number, old)
