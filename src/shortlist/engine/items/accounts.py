"""Keeps the bets on each claim under way, so that a new item costs the same however many came before."""

from typing import Any

import numpy as np

from shortlist.engine.claims import NOBODY, Claim
from shortlist.engine.items.wealth import RICH, Run, advance, begin, shared_count
from shortlist.engine.jit import inner

# A late result means going through the items again. On long lists that waits until it costs about this many a step.
_REWORK = 256


@inner
def _find(accounts: np.ndarray, claim: Claim) -> int:
    """The claim's slot among its candidate's accounts, or -1 minus the slot that has been idle longest."""
    idlest = slot = (claim.other + 1) % len(accounts)
    for _ in range(len(accounts)):
        account = accounts[slot]
        if (account["column"], account["side"], account["level"], account["other"], account["ratio"]) == claim[1:]:
            return slot
        if account["used"] < accounts[idlest]["used"]:
            idlest = slot
        slot = slot + 1 if slot + 1 < len(accounts) else 0
    return -1 - idlest


@inner
def _late_results(tally: Any, claim: Claim) -> int:
    tracks = tally.cells.tracks
    return tracks[claim.candidate]["late"] + (tracks[claim.other]["late"] if claim.other != NOBODY else 0)


@inner
def _is_usable(tally: Any, claim: Claim, account: np.void) -> bool:
    """An account that still counts a late result as lost is valid, only weaker."""
    missed, count = _late_results(tally, claim) - account["late"], shared_count(tally, claim)
    if missed == 0:
        return True
    head = tally.cells.head[0]
    can_wait = count < head["items"] and not head["closed"] and tally.columns[claim.column]["sigma"] == 0
    return can_wait and _REWORK * (missed + count - account["built"]) < count


@inner
def work_out(tally: Any, claim: Claim, purse: np.ndarray, enough: float, keep: bool) -> Run:
    """The bets on a claim, with their wealth in `purse`. Only with `keep` does it change the tally."""
    cells = tally.cells
    book, bets = cells.tracks[claim.candidate]["book"], cells.stakes.shape[1]
    slot = _find(cells.accounts[book], claim) if book >= 0 else -1
    resumed = slot >= 0 and _is_usable(tally, claim, cells.accounts[book, slot])
    if resumed:
        account = cells.accounts[book, slot]
        run = Run(account["count"], account["total"], account["best"])
        for bet in range(bets):
            purse[bet] = cells.purses[book, slot, bet]
    else:
        run = begin(tally, purse)
    run = advance(tally, claim, run, purse, min(enough, RICH))
    if keep and book >= 0:
        slot = slot if slot >= 0 else -1 - slot
        account = cells.accounts[book, slot]
        if not resumed:
            account["column"], account["side"], account["level"], account["other"], account["ratio"] = claim[1:]
            account["late"], account["built"] = _late_results(tally, claim), run.count
        cells.head[0]["clock"] += 1
        account["used"] = cells.head[0]["clock"]
        account["count"], account["total"], account["best"] = run
        for bet in range(bets):
            cells.purses[book, slot, bet] = purse[bet]
    return run
