"""Reverse a lorry's trailer square onto a loading dock. Left alone, it jackknifes."""

import math

import gymnasium as gym
import numpy as np

DT, TOP_SPEED, WHEELBASE, TRAILER, LOCK = 0.25, 2.0, 3.5, 8.0, 0.6


class Env(gym.Env):
    """The dock is at the origin, and (x, y) is the middle of the trailer's back."""

    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (5,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.np_random.uniform(34, 38)
        self.y = self.np_random.uniform(2, 6) * self.np_random.choice([-1, 1])
        self.heading, self.hitch = self.np_random.uniform(-0.15, 0.15, 2)
        self.wheels, self.steps = 0.0, 0
        return self.observe(), {}

    def observe(self):
        return np.array([self.x / 20, self.y / 5, self.heading, self.hitch, self.wheels])

    def misplacement(self):
        return 0.2 * self.x + 0.5 * abs(self.y) + 2 * abs(self.heading)

    def step(self, action):
        drive, steer = np.clip(action, -1, 1).tolist()
        before = self.misplacement()
        self.wheels += min(max(LOCK * steer - self.wheels, -0.2), 0.2)
        travel = DT * TOP_SPEED * drive
        swing = travel * math.sin(self.hitch) / TRAILER
        self.x += travel * math.cos(self.hitch) * math.cos(self.heading)
        self.y += travel * math.cos(self.hitch) * math.sin(self.heading)
        self.heading += swing
        self.hitch += travel * math.tan(self.wheels) / WHEELBASE - swing
        self.steps += 1

        at_wall = self.x <= 0
        docked = bool(at_wall and abs(self.y) < 0.5 and abs(self.heading) < 0.08)
        damaged = not docked and bool(at_wall or abs(self.hitch) > 1.2 or abs(self.y) > 15 or self.x > 55)
        reward = before - self.misplacement() - 0.02 + 40.0 * docked - 15.0 * damaged
        return self.observe(), reward, docked or damaged, self.steps >= 250, {"is_success": docked}


def expert(env):
    """Three nested loops: the offset sets a heading, the heading a hitch angle, and that the wheels."""
    heading = np.clip(0.11 * env.y, -0.6, 0.6)
    hitch = np.clip(2.6 * (env.heading - heading), -0.6, 0.6)
    wheels = math.atan(WHEELBASE * (0.8 * (env.hitch - hitch) + math.sin(env.hitch) / TRAILER))
    return np.clip([-1, wheels / LOCK], -1, 1)
