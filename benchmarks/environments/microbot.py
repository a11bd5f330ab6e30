"""Steer a magnetic microbot to a clot. The shaping is large and rippled, but exact."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit

GAMMA = 0.99


def potential(state):
    position, velocity = state[:2], state[2:]
    return (
        300.0 - 120.0 * np.linalg.norm(position) + 25.0 * np.sin(3 * position[0]) - 40.0 * velocity @ velocity
    )


class Microbot(gym.Env):
    def __init__(self):
        self.action_space = spaces.Box(-1.0, 1.0, (2,), np.float32)
        self.observation_space = spaces.Box(-5.0, 5.0, (4,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        bearing = self.np_random.uniform(0, 2 * np.pi)
        self.state = np.array([2 * np.cos(bearing), 2 * np.sin(bearing), 0.0, 0.0])
        return self.state.copy(), {}

    def step(self, action):
        old = self.state
        velocity = 0.6 * old[2:] + 0.4 * np.clip(action, -1, 1) + self.np_random.normal(0, 0.03, 2)
        self.state = np.concatenate([old[:2] + 0.2 * velocity, velocity])
        distance = np.linalg.norm(self.state[:2])
        reached, lost = bool(distance < 0.4), bool(distance > 4)
        ahead = 0.0 if reached or lost else potential(self.state)
        reward = GAMMA * ahead - potential(old)
        reward += 100.0 * reached - 10.0 * lost - 0.01
        return self.state.copy(), reward, reached or lost, False, {"is_success": reached}


def make():
    return TimeLimit(Microbot(), 200)
