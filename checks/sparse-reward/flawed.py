"""Play a tune from memory. A wrong note sends the player back to its beginning."""

import gymnasium as gym

TUNE = [2, 0, 3, 1, 1, 3, 0, 2, 3, 2, 0, 0, 1, 3]


class Env(gym.Env):
    action_space = gym.spaces.Discrete(4)
    observation_space = gym.spaces.Discrete(len(TUNE) + 1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.played = 0  # flaw: from here, chance plays the whole tune once in millions of episodes
        self.steps = 0
        return self.played, {}

    def step(self, action):
        self.played = self.played + 1 if action == TUNE[self.played] else 0
        self.steps += 1
        finished = self.played == len(TUNE)

        applause = 1.0 if finished else 0.0
        return self.played, applause, finished, self.steps >= 60, {"is_success": finished}
