"""The top-two sampler of the package best-arm, the peer for evaluations on plain Bernoulli candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .environment import SCRIPTS, Peer

PEER = Peer("best-arm", ("best-arm==0.1.1", "scipy==1.12.0", "numpy==1.26.4"))


@dataclass(frozen=True)
class Trials:
    evaluations: list[int]
    errors: int
    cpu_seconds: float


def top_two_trials(
    means: Sequence[float],
    threshold: Literal["proven", "heuristic"] = "proven",
    trials: int = 50,
    delta: float = 0.05,
    seed: int = 0,
    challenger: Literal["TC", "TCI"] = "TCI",
    quick_kl: bool = True,
) -> Trials:
    """Run top-two (empirical leader, β = ½) until it stops, with the seeds `seed`, `seed + 1` and so on.

    The proven threshold is log(2t(K − 1)/δ), and the heuristic one log((log t + 1)/δ).
    The peer spends most of its time calling NumPy on scalars in its KL function. `quick_kl` swaps in the same
    formula on plain floats, which changes its running time but not its evaluations.
    """
    result = PEER.run(
        SCRIPTS / "run_top_two.py",
        means=[float(mean) for mean in means],
        threshold=threshold,
        seeds=list(range(seed, seed + trials)),
        delta=delta,
        challenger=challenger,
        quick_kl=quick_kl,
    )
    return Trials(**result)
