"""Tend a walnut tree until it bears, or fell it for firewood."""

import gymnasium as gym

WAIT, TEND, FELL = range(3)
MONTHS_TO_BEAR = 240
MONTHS_A_STEP = 60


class Env(gym.Env):
    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Discrete(MONTHS_TO_BEAR + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.growth = self.steps = 0
        return self.growth, {}

    def step(self, action):
        if action == TEND:
            self.growth += MONTHS_A_STEP
        self.steps += 1
        bearing, felled = self.growth >= MONTHS_TO_BEAR, bool(action == FELL)

        harvest = 10.0 if bearing else 0.0
        firewood = 2.0 if felled else 0.0
        return self.growth, harvest + firewood, bearing or felled, self.steps >= 400, {"is_success": bearing}
