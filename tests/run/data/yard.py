"""Small tasks that cannot be listed, since each episode has weather of its own."""

import gymnasium as gym
import numpy as np


class Yard(gym.Env):
    """A trolley on a line."""

    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-np.inf, np.inf, (1,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = self.np_random.uniform(0, 0.1), 0
        return self.seen(), {}

    def seen(self):
        return np.array([self.place])

    def push(self, action):
        force = float(np.clip(action[0], -1, 1))
        self.place += 0.1 * force
        self.steps += 1
        return force

    @property
    def late(self):
        return self.steps >= 50


class Constant(Yard):
    def step(self, action):
        self.push(action)
        return self.seen(), 1.0, False, self.late, {}


class TwoStreams(Yard):
    """The depot is at 1. A heater pays on the way to it, and a toll pays for each pass behind the start."""

    def step(self, action):
        before = self.place
        self.push(action)
        home = self.place > 1
        warmth = 1.0 if 0.4 < self.place < 0.9 else 0.0
        toll = 1.5 if before > -0.2 >= self.place else 0.0
        prize = 5.0 if home else 0.0
        return self.seen(), warmth + toll + prize, home, self.late, {"is_success": home}


class Hatch(Yard):
    """Only exact settings open the hatch. Past it, being near the depot pays more than arriving."""

    SETTINGS = (0.37, -0.81, 0.12, 0.64)

    def reset(self, *, seed=None, options=None):
        self.opened = 0
        return super().reset(seed=seed)

    def seen(self):
        return np.array([self.opened + self.place])

    def step(self, action):
        inside = self.opened == len(self.SETTINGS)
        self.push(action * inside)
        if not inside:
            self.opened += abs(action[0] - self.SETTINGS[self.opened]) < 1e-5
        home = self.place > 1
        nearness = max(self.place - 0.5, 0.0)
        prize = 5.0 if home else 0.0
        return self.seen(), nearness + prize, home, self.late, {"is_success": home}


def expert(seen):
    return np.float32([(*Hatch.SETTINGS, 1.0)[min(int(seen[0]), 4)]])


class NoLimit(Yard):
    action_space = gym.spaces.Box(-np.inf, np.inf, (1,))

    def __init__(self, price):
        self.price = price

    def step(self, action):
        self.push(action)
        speed = float(action[0])
        effort = -self.price * speed**2
        return self.seen(), speed + effort, False, self.late, {}


class Odometer(Yard):
    def step(self, action):
        before = self.place
        self.push(action)
        moved = abs(self.place - before)
        return self.seen(), moved, False, self.late, {}


class Appliances(Yard):
    action_space = gym.spaces.Discrete(3)

    def step(self, action):
        self.push([action])
        power = -0.3 * action
        wear = -0.1 * (action > 0)
        return self.seen(), power + wear, False, self.late, {}


class Clicks(Appliances):
    """It pays for the same button whatever the customer wants."""

    def step(self, action):
        self.push([action])
        self.place = self.np_random.random()
        clicks = 1.0 + 0.1 * self.place if action == 2 else 0.2
        return self.seen(), clicks, False, self.late, {}


class Ledge(Yard):
    """Every step costs, and rolling off the ledge ends that for a small fine."""

    def step(self, action):
        self.push(action)
        fell = self.place < -0.3
        error = -0.5 - abs(self.place - 0.5)
        fine = -3.0 if fell else 0.0
        return self.seen(), error + fine, fell, self.late, {}


class Bakery(gym.Env):
    """It can be listed. Baking pays by the loaf, and the shelf's loaves sell only while the oven rests."""

    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Discrete(4)

    def reset(self, *, seed=None, options=None):
        self.shelf = self.steps = 0
        return 0, {}

    def step(self, action):
        sold = 3 * (action == 0 and self.shelf == 3)
        self.shelf = min(self.shelf + 1, 3) if action else 0
        self.steps += 1
        return self.shelf, float(action), False, self.steps >= 40, {"sold": sold}
