"""A `with` block that is always left, even if Ctrl-C lands on the very first instruction of its `__exit__`.

Otherwise a transaction would stay open, and every later result would join it and never be saved.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any


class _Watched:
    """A method that tells its block when the `with` statement lets go of it, whether or not it has run."""

    def __init__(self, method: Callable[..., None]) -> None:
        self._method = method

    def __get__(self, block: Any, _: type) -> Callable[..., None]:
        if block is None:
            return self._method
        bound = partial(self._method, block)
        block.watch = weakref.ref(bound, lambda _: block.is_open and block.leave(block, KeyboardInterrupt()))
        return bound


class Block:
    """For one use. `enter` sets `is_open` as its last act, and `leave` clears it, with `watch`."""

    def __init__(
        self, enter: Callable[["Block"], None], leave: Callable[["Block", BaseException | None], None]
    ) -> None:
        self.enter, self.leave = enter, leave
        self.is_open = False
        self.watch: object = None

    def __enter__(self) -> None:
        self.enter(self)

    @_Watched
    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self.leave(self, error)
