"""Keep a camera's gimbal pointed at a moving subject, without shaking the picture."""

import gymnasium as gym
import numpy as np


class Env(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-3, 3, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.off, self.steps = self.np_random.choice([-1, 1]) * self.np_random.uniform(0.6, 1.0), 0
        return np.float32([self.off]), {}

    def step(self, action):
        turn = float(np.clip(action[0], -1, 1))
        self.off = float(np.clip(self.off - 0.3 * turn + self.np_random.normal(0, 0.02), -3, 3))
        self.steps += 1

        framing = np.exp(-2 * abs(self.off))
        shake = -3.0 * turn**2  # flaw: so dear that most random actions end up under the floor
        reward = max(framing + shake, 0.0)
        return np.float32([self.off]), reward, False, self.steps >= 80, {}
