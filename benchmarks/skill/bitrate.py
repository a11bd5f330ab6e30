"""Choose the bitrate of each chunk of a video, over a mobile link whose speed wanders. Stalls cost most."""

import math

import gymnasium as gym
import numpy as np

# Megabits a second, and seconds.
LADDER = (0.3, 0.75, 1.2, 1.85, 2.85, 4.3, 8.0)
CHUNK, BUFFER_LIMIT, ROUND_TRIP, USUAL_SPEED, HISTORY = 2.0, 12.0, 0.08, 2.0, 5
STALL_COST, SWITCH_COST = 2.0, 0.5


def quality(level):
    return math.log(LADDER[level] / LADDER[0])


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(LADDER))
        self.observation_space = gym.spaces.Box(0, np.inf, (HISTORY + 3,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.signal, self.complexity = self.np_random.normal(0, 0.5), 1.0
        self.speeds = [USUAL_SPEED * math.exp(self.signal)] * HISTORY
        self.buffer, self.level, self.steps = 2 * CHUNK, 1, 0
        return self.observe(), {}

    def observe(self):
        player = [self.buffer / BUFFER_LIMIT, LADDER[self.level] / LADDER[-1], self.complexity]
        return np.array(player + [speed / LADDER[-1] for speed in self.speeds])

    def step(self, action):
        level = int(action)
        self.signal = 0.93 * self.signal + self.np_random.normal(0, 0.22)
        speed = USUAL_SPEED * math.exp(self.signal + self.np_random.normal(0, 0.15))
        download = ROUND_TRIP + CHUNK * LADDER[level] * self.complexity / speed
        stall = max(download - self.buffer, 0.0)
        self.buffer = min(max(self.buffer - download, 0.0) + CHUNK, BUFFER_LIMIT)

        switch = abs(quality(level) - quality(self.level))
        reward = quality(level) - STALL_COST * stall - SWITCH_COST * switch
        self.level, self.speeds = level, [*self.speeds[1:], speed]
        self.complexity = self.np_random.uniform(0.75, 1.25)
        self.steps += 1
        return self.observe(), reward, False, self.steps >= 200, {"stall": stall}


def expert(env):
    """Weigh each picture against the buffer that it uses up, which is dearer the less of it is left."""
    speed = env.speeds[-1] ** 0.7 * env.speeds[-2] ** 0.3

    def worth(level):
        download = ROUND_TRIP + CHUNK * LADDER[level] * env.complexity / speed
        left = min(env.buffer - download + CHUNK, BUFFER_LIMIT)
        risk = STALL_COST * max(1.5 * download - env.buffer, 0.0)
        switch = 0.5 * SWITCH_COST * abs(quality(level) - quality(env.level))
        return quality(level) - switch - risk + 4 * math.log(max(left, 0.1))

    return max(range(len(LADDER)), key=worth)
