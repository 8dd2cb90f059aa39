"""A `with` block that is always left, even if Ctrl-C lands on the very first instruction of its `__exit__`.

Otherwise a transaction would stay open, and every later result would join it and never be saved.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any


class _Watched:
    """A method that tells its scope when the `with` statement lets go of it, whether or not it has run."""

    def __init__(self, method: Callable[..., None]) -> None:
        self._method = method

    def __get__(self, scope: Any, _: type) -> Callable[..., None]:
        if scope is None:
            return self._method
        bound = partial(self._method, scope)
        scope.watch = weakref.ref(bound, lambda _: scope.is_open and scope.leave(scope, KeyboardInterrupt()))
        return bound


class Scope:
    """For one use. `enter` sets `is_open` as its last act, and `leave` clears it, with `watch`."""

    def __init__(
        self, enter: Callable[["Scope"], None], leave: Callable[["Scope", BaseException | None], None]
    ) -> None:
        self.enter, self.leave = enter, leave
        self.is_open = False
        self.watch: object = None

    def __enter__(self) -> None:
        self.enter(self)

    @_Watched
    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        self.leave(self, error)
