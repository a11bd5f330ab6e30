"""Drive a snowplough to the far end of a lane."""

import gymnasium as gym

PARK, FORWARD, REVERSE = range(3)
LANE = 5


class Env(gym.Env):
    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Discrete(LANE + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.steps = 0
        return self.place, {}

    def step(self, action):
        self.place = max(self.place + {PARK: 0, FORWARD: 1, REVERSE: -1}[int(action)], 0)
        self.steps += 1
        through = self.place == LANE

        diesel = 0.0 if action == PARK else -0.02
        fee = 3.0 if through else 0.0
        return self.place, diesel + fee, through, self.steps >= 80, {"is_success": through}
