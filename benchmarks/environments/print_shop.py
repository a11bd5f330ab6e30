"""Run three jobs through one press. Only some actions are legal at a time."""

import gymnasium as gym
import numpy as np

RUN_LENGTHS = (2, 3, 2)
RUN, UNLOAD, WAIT = 3, 4, 5


class Press:
    def __init__(self):
        self.left, self.job = list(RUN_LENGTHS), None

    def legal(self):
        loadable = [self.job is None and sheets > 0 for sheets in self.left]
        return np.array([*loadable, self.job is not None, self.job is not None, True])

    def apply(self, action):
        if action < RUN:
            self.job = action
            return "loaded"
        if action == UNLOAD:
            self.job = None
            return "unloaded"
        if action == RUN:
            self.left[self.job] -= 1
            if self.left[self.job] == 0:
                self.job = None
                return "printed"
        return None


class PrintShop(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(6)
        jobs_left = gym.spaces.MultiDiscrete([sheets + 1 for sheets in RUN_LENGTHS])
        self.observation_space = gym.spaces.Dict({"left": jobs_left, "job": gym.spaces.Discrete(4)})

    def action_masks(self):
        return self.press.legal()

    def _obs(self):
        return {"left": np.array(self.press.left), "job": 3 if self.press.job is None else self.press.job}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.press, self.minute = Press(), 0
        return self._obs(), {}

    def step(self, action):
        if not self.action_masks()[action]:
            raise ValueError(f"action {action} is masked")
        event = self.press.apply(int(action))
        self.minute += 1
        finished = not any(self.press.left)
        reward = self.pay(event) - 0.02
        if finished:
            reward += 5.0
        return self._obs(), reward, finished, self.minute >= 80, {"is_success": finished}

    def pay(self, event):
        return 1.0 if event == "printed" else 0.0


class EagerPrintShop(PrintShop):
    def pay(self, event):
        reward = super().pay(event)
        if event == "loaded":
            reward += 0.5
        return reward


def flawed():
    return EagerPrintShop()


def repaired():
    return PrintShop()
