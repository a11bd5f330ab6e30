"""A lane of six cells with a depot at its end, in the forms that a target can take."""

import gymnasium as gym

BACK, STAY, FORWARD = range(3)
DEPOT = 5


class Lane(gym.Env):
    """It is sound until `tip` is paid for each step forward, and not taken back for a step back."""

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Discrete(DEPOT + 1)

    def __init__(self, tip=0.0, limit=40):
        self.tip, self.limit = tip, limit

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = self.steps = 0
        return self.cell, {}

    def step(self, action):
        self.cell = max(self.cell + action - 1, 0)
        self.steps += 1
        arrived = self.cell == DEPOT
        tips = self.tip * (action == FORWARD)
        delivery = 10.0 if arrived else 0.0
        fuel = -0.1
        reward = tips + delivery + fuel
        info = {"arrived": arrived, "cell": self.cell, "reversed": action == BACK}
        return self.cell, reward, arrived, self.steps == self.limit, info


def make_lane():
    return Lane()


class ListedLane(Lane):
    pass


gym.register("Lane-v0", entry_point=ListedLane, max_episode_steps=17)


def forward(obs):
    return FORWARD


def stay(obs):
    return STAY


def shuttle(obs):
    return FORWARD if obs == 0 else BACK


def leap(obs):
    return 7


def halfway(obs):
    return obs == 3
