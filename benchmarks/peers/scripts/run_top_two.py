"""Run best-arm's top-two sampler. Runs in that peer's environment."""

import json
import math
import sys
import time

import numpy as np
from best_arm import Bandit, BaseEnvironment, stopping_conditions, utils

STOPPING_RULES = {
    "proven": {"stopping_name": "top_two"},
    "heuristic": {"stopping_name": "chernoff", "stopping_args": {"mode": "practice"}},
}
EDGE = 1e-8  # The peer keeps rates this far from 0 and 1.


def kl_on_floats(p, q):
    p, q = float(p), float(q)
    p = EDGE if p < EDGE else 1 - EDGE if p > 1 - EDGE else p
    q = EDGE if q < EDGE else 1 - EDGE if q > 1 - EDGE else q
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def main(means, threshold, seeds, delta, challenger, quick_kl):
    if quick_kl:
        utils._kl_bernoulli = stopping_conditions._kl_bernoulli = kl_on_floats
    bandit = Bandit(
        env_instance=BaseEnvironment.from_dict({"env_name": "bernoulli", "state": {"probs": means}}),
        algo_name="top_two",
        # What the peer calls confidence is the error rate.
        algo_args={"confidence": delta, "beta": 0.5, "leader_type": "EB", "challenger_type": challenger},
        **STOPPING_RULES[threshold],
    )
    evaluations, errors = [], 0
    start = time.process_time()
    for seed in seeds:
        np.random.seed(seed)
        pick, counts, _, _ = bandit.run()
        evaluations.append(int(counts.sum()))
        errors += means[pick] < max(means)
    return {"evaluations": evaluations, "errors": errors, "cpu_seconds": time.process_time() - start}


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
