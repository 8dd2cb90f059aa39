"""Working room for one sample's bets, in compiled code that cannot allocate."""

from typing import Any

import numpy as np
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic, overload

from shortlist.engine.evidence.prior import ODDS
from shortlist.engine.jit import record_type

_ROW = ("f8", len(ODDS))
_WORK = record_type(gains=_ROW, weights=_ROW, slopes=_ROW)


def scratch() -> Any:
    """A record that is not cleared. Compiled, it lives on the caller's stack, so it must not be returned."""
    return np.empty(1, _WORK)[0]


@intrinsic
def _on_stack(typing_context: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_value_type(types.float64), size=_WORK.itemsize // 8)
        return builder.bitcast(room, context.get_value_type(signature.return_type))

    return from_dtype(_WORK)(), generate


@overload(scratch, inline="always")
def _compiled_scratch() -> Any:
    return lambda: _on_stack()  # type: ignore[call-arg]
