"""The default method for `Best`, and `uniform`: the same proofs with even sampling. See docs/proofs/best.md."""

from shortlist.engine.methods.best import sampling
from shortlist.engine.methods.best.findings import findings, progress
from shortlist.engine.methods.best.state import start

__all__ = ["findings", "progress", "sampling", "start"]
