"""Shared items: all candidates walk one shuffle, and are compared item by item. See docs/proofs/items.md.

A method gets all of this by starting from `tally_for(problem)`, since `engine.claims` then answers from the cells.
"""

from shortlist.engine.items import answers
from shortlist.engine.items.cells import tally_for, with_room

__all__ = ["answers", "tally_for", "with_room"]
