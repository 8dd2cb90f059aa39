"""SMPyBandits' UCB, the peer for steps a second."""

from collections.abc import Sequence

from .environment import SCRIPTS, Peer

PEER = Peer("smpybandits", ("SMPyBandits==0.9.7", "scipy==1.13.1", "numpy==1.26.4", "pandas==2.3.3"))


def ucb_steps_per_second(
    candidates: Sequence[int] = (10, 100, 10_000), steps: int = 10_000, repeats: int = 3, seed: int = 0
) -> dict[int, float]:
    """For each number of candidates, UCB's `choice()` + `getReward()` a CPU second, at its best repeat."""
    rates = PEER.run(SCRIPTS / "time_ucb.py", candidates=list(candidates), steps=steps, repeats=repeats, seed=seed)
    return dict(zip(candidates, rates, strict=True))
