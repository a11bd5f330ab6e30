"""Swing a pole up from hanging and balance it, on a cart with a weak motor and a short rail."""

import math

import gymnasium as gym
import numpy as np

DT, SUBSTEPS, GRAVITY = 0.02, 2, 9.81
CART, BOB, LENGTH, FORCE, RAIL = 1.0, 0.2, 0.6, 10.0, 1.5


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (1,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (5,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.speed, self.angle, self.spin = self.np_random.normal((0, 0, math.pi, 0), 0.1).tolist()
        self.steps = 0
        return self.observe(), {}

    def observe(self):
        return np.array([self.x, self.speed, math.cos(self.angle), math.sin(self.angle), self.spin])

    def step(self, action):
        push = float(np.clip(action[0], -1, 1))
        for _ in range(SUBSTEPS):
            sin, cos = math.sin(self.angle), math.cos(self.angle)
            from_pole = BOB * sin * (LENGTH * self.spin**2 - GRAVITY * cos)
            acceleration = (FORCE * push - 0.1 * self.speed + from_pole) / (CART + BOB * sin**2)
            self.spin += DT * (GRAVITY * sin - acceleration * cos) / LENGTH
            self.speed += DT * acceleration
            self.angle += DT * self.spin
            self.x += DT * self.speed
        self.steps += 1

        upright = (1 + math.cos(self.angle)) / 2
        still = (1 + math.exp(-0.1 * self.spin**2)) / 2
        centred = 1 - 0.2 * (self.x / RAIL) ** 2
        off_rail = abs(self.x) > RAIL
        reward = upright * still * centred - 0.01 * push**2 - 5.0 * off_rail
        return self.observe(), reward, off_rail, self.steps >= 400, {}


def expert(env):
    """Pump energy into the pole, then catch it with a linear regulator."""
    angle = (env.angle + math.pi) % (2 * math.pi) - math.pi
    if abs(angle) < 0.5:
        force = 45 * angle + 10 * env.spin + 3 * env.x + 5 * env.speed
    else:
        excess = LENGTH * env.spin**2 / (2 * GRAVITY) + math.cos(angle) - 1
        pump = np.clip(3 * excess * np.sign(env.spin * math.cos(angle)), -1, 1)
        force = FORCE * pump - 3 * env.x - 2 * env.speed
    return np.clip([force / FORCE], -1, 1)
