"""What recording adds to a step, beside Gymnasium's RecordEpisodeStatistics, which keeps only the total."""

import statistics
import tempfile
import time
from pathlib import Path

import gymnasium as gym

from rewardlint.terms.recording import RecordTerms

# Many short rounds in turns, compared in pairs: the machine's pace drifts by more than is being measured.
STEPS = 1000
ROUNDS = 100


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
            # Two instances of a physics engine differ in pace. Tracing needs one to itself.
            env = make()
            recorded = RecordTerms(env if "info" in name else make(), Path(folder, "terms.csv"))
            envs = [env, recorded, gym.wrappers.RecordEpisodeStatistics(env)]
            rounds = [[microseconds(env) for env in envs] for _ in range(ROUNDS)]
            added = [(bare, ours - bare, peer - bare) for bare, ours, peer in rounds]
            bare, ours, peer = map(statistics.median, zip(*added, strict=True))
            print(f"{name:32}{bare:8.1f}{ours:16.1f}{peer:16.1f}")


if __name__ == "__main__":
    main()
