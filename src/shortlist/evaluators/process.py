"""Runs a program within limits of time and output, and leaves none of its processes behind."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from shortlist.errors import EvaluationError

MAX_OUTPUT_BYTES = 16 * 2**20
_COMPLAINT_BYTES = 1_000
# How long to wait for the pipes after the program ends, since a child that it left behind may hold them for ever.
_DRAIN_SECONDS = 1.0


class _Listener(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self.output = bytearray()
        self.complaint = b""  # The end of standard error.
        self.ended = asyncio.Event()
        self.drained = asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self.complaint = (self.complaint + data)[-_COMPLAINT_BYTES:]
        elif len(self.output) <= MAX_OUTPUT_BYTES:
            self.output += data
        else:
            self.ended.set()

    def process_exited(self) -> None:
        self.ended.set()

    def connection_lost(self, error: Exception | None) -> None:
        self.drained.set()


async def run_process(
    arguments: list[str], given: bytes, timeout: float, folder: Path, variables: dict[str, str]
) -> str:
    """What the program printed. Any other ending is an `EvaluationError`."""
    try:
        # In a session of its own, it can be ended as a group, and the terminal's Ctrl-C does not reach it.
        transport, listener = await asyncio.get_running_loop().subprocess_exec(
            _Listener, *arguments, cwd=folder, env=os.environ | variables, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise EvaluationError(f"the command cannot be started: {error}.") from None
    try:
        stdin: Any = transport.get_pipe_transport(0)
        stdin.write(given)
        stdin.close()
        in_time = await _within(timeout, listener.ended)
        status = transport.get_returncode()
    finally:
        _end_group(transport)
        try:
            await _within(_DRAIN_SECONDS, listener.drained)
        finally:
            transport.close()

    if len(listener.output) > MAX_OUTPUT_BYTES:
        fault = f"printed more than the limit of {MAX_OUTPUT_BYTES >> 20} MiB"
    elif not in_time:
        fault = f"took longer than its timeout of {timeout:g} seconds"
    elif status:
        fault = f"ended with status {status}" if status > 0 else f"was ended by signal {-status}"
    else:
        return listener.output.decode("utf-8-sig", errors="replace")
    complaint = listener.complaint.decode(errors="replace").strip().splitlines()[-5:]
    raise EvaluationError("\n  ".join([f"the command {fault}.{' Its last words:' if complaint else ''}", *complaint]))


async def _within(seconds: float, event: asyncio.Event) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


def _end_group(transport: asyncio.SubprocessTransport) -> None:
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            transport.kill()
        else:
            os.killpg(transport.get_pid(), signal.SIGKILL)
