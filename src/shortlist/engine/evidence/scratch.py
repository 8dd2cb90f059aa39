"""Working room for one sample's bets, in compiled code that cannot allocate."""

from shortlist.engine.evidence.prior import ODDS
from shortlist.engine.jit import record_type, scratch_maker

_ROW = ("f8", len(ODDS))

scratch = scratch_maker(record_type(gains=_ROW, weights=_ROW, slopes=_ROW))
