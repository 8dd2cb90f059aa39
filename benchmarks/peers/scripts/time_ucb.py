"""Time SMPyBandits' UCB. Runs in that peer's environment."""

import json
import sys
import time

import numpy as np
from SMPyBandits.Policies import UCB


def steps_per_second(count, steps, seed):
    np.random.seed(seed)
    means = np.linspace(0.1, 0.9, count).tolist()
    policy = UCB(count)
    policy.startGame()
    # The first round is left out: while candidates are untried, UCB draws among thousands of ties.
    for candidate, mean in enumerate(means):
        policy.getReward(candidate, float(np.random.rand() < mean))
    draws = np.random.rand(steps).tolist()
    choice, get_reward = policy.choice, policy.getReward
    start = time.process_time()
    for draw in draws:
        candidate = choice()
        get_reward(candidate, 1.0 if draw < means[candidate] else 0.0)
    return steps / (time.process_time() - start)


def main(candidates, steps, repeats, seed):
    return [max(steps_per_second(count, steps, seed) for _ in range(repeats)) for count in candidates]


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
