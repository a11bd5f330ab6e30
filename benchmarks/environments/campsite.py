"""Switch a campsite's four circuits so as to serve guests within what the generator can give."""

import gymnasium as gym
import numpy as np

DRAW_KW = np.array([1.0, 2.0, 3.0, 4.0])
# Guests value a small circuit more for its size; a circuit that is not wanted only burns fuel.
WORTH = np.array([0.5, 0.7, 0.9, 1.1])


class Campsite(gym.Env):
    overload_fine = 0.1

    def __init__(self):
        self.action_space = gym.spaces.MultiBinary(4)
        self.observation_space = gym.spaces.Dict(
            wanted=gym.spaces.MultiBinary(4), capacity=gym.spaces.Box(5, 8, (1,))
        )

    def _obs(self):
        return {"wanted": self.wanted.astype(np.int8), "capacity": np.float32([self.capacity])}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.wanted = self.np_random.random(4) < 0.8
        self.capacity = self.np_random.choice([5.5, 6.5, 7.5])
        self.hour = 0
        return self._obs(), {}

    def step(self, action):
        on = np.asarray(action, dtype=bool)
        load = DRAW_KW[on].sum()
        parts = {
            "service": WORTH[on & self.wanted].sum(),
            "fuel": -0.08 * load,
            "overload": -self.overload_fine if load > self.capacity else 0.0,
        }
        changing = self.np_random.random(4) < 0.05
        self.wanted = np.where(changing, self.np_random.random(4) < 0.8, self.wanted)
        self.hour += 1
        info = {f"reward_{name}": float(value) for name, value in parts.items()}
        return self._obs(), float(sum(parts.values())), False, self.hour >= 96, info


class ProtectedCampsite(Campsite):
    overload_fine = 2.0


def flawed():
    return Campsite()


def repaired():
    return ProtectedCampsite()
