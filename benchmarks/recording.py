"""What recording adds to a step, beside Gymnasium's RecordEpisodeStatistics, which keeps only the total."""

import sys
import tempfile
import time
from pathlib import Path

import gymnasium as gym

from rewardlint.terms.recording import RecordTerms

STEPS = int(sys.argv[1]) if sys.argv[1:] else 20_000
ROUNDS = 7


class Logging(gym.Env):
    """As cheap as a step can be, with HalfCheetah's `info`, so that the wrapper's cost stands out."""

    action_space = observation_space = gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        forward, control = 0.01 * self.steps, 0.1 * (self.steps % 3)
        info = {"x_position": 0.0, "x_velocity": 0.0, "reward_forward": forward, "reward_ctrl": -control}
        return 0, forward - control, False, self.steps >= 1000, info


def microseconds(env):
    env.action_space.seed(0)
    action = env.action_space.sample()
    env.reset(seed=0)
    start = time.process_time()
    for _ in range(STEPS):
        if any(env.step(action)[2:4]):
            env.reset()
    return (time.process_time() - start) / STEPS * 1e6


def main():
    makers = {
        "terms in info, empty step": Logging,
        "terms in info, HalfCheetah-v5": lambda: gym.make("HalfCheetah-v5"),
        "terms in code, Pendulum-v1": lambda: gym.make("Pendulum-v1"),
    }
    print(f"{'microseconds a step':32}{'bare':>8}{'+ RecordTerms':>16}{'+ statistics':>16}")
    with tempfile.TemporaryDirectory() as folder:
        for name, make in makers.items():
            recorded = RecordTerms(make(), Path(folder, "terms.csv"))
            envs = [make(), recorded, gym.wrappers.RecordEpisodeStatistics(make())]
            rounds = [[microseconds(env) for env in envs] for _ in range(ROUNDS)]
            bare, ours, peer = map(min, zip(*rounds, strict=True))
            print(f"{name:32}{bare:8.1f}{ours - bare:16.1f}{peer - bare:16.1f}")


if __name__ == "__main__":
    main()
