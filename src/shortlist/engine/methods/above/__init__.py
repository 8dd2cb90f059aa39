"""The default method for `Above`, and `uniform`: the same proofs with even sampling. See docs/proofs/above.md."""

from shortlist.engine.methods.above import sampling
from shortlist.engine.methods.above.findings import findings, progress
from shortlist.engine.methods.above.state import start

__all__ = ["findings", "progress", "sampling", "start"]
