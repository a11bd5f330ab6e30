"""Hold a drum boiler's pressure and level as steam demand shifts. The level first moves the wrong way."""

import gymnasium as gym
import numpy as np

# Seconds, bar and centimetres. Flows and firing are shares of the full rating.
DT, SET_PRESSURE, PRESSURE_TRIP, LEVEL_TRIP = 5.0, 40.0, 8.0, 20.0
FURNACE_LAG, PUMP_LAG, BUBBLE_LAG, SWELL, CHILL = 30.0, 10.0, 20.0, 30.0, 0.15
METER_NOISE = np.array([0.05, 0.3, 0.01, 0.01, 0.01])


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (7,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.demand, self.order = self.np_random.uniform(0.3, 0.8, 2)
        self.heat = self.feed = self.steam = self.demand
        self.bubbles, self.valves = 0.5 * self.demand, np.full(2, self.demand)
        self.pressure = SET_PRESSURE + self.np_random.uniform(-1, 1)
        self.level, self.steps = self.np_random.uniform(-4, 4), 0
        return self.read_meters(), {}

    def read_meters(self):
        true = [self.pressure - SET_PRESSURE, self.level, self.steam, self.feed, self.heat]
        self.meters = true + self.np_random.normal(0, METER_NOISE)
        return np.concatenate([self.meters / (PRESSURE_TRIP, LEVEL_TRIP, 1, 1, 1), self.valves])

    def step(self, action):
        valves = (np.clip(action, -1, 1) + 1) / 2
        move, self.valves = valves - self.valves, valves
        if self.np_random.random() < 0.025:
            self.order = self.np_random.uniform(0.3, 0.8)
        self.demand += 0.15 * (self.order - self.demand) + self.np_random.normal(0, 0.008)
        self.steam = self.demand * self.pressure / SET_PRESSURE
        self.heat += DT / FURNACE_LAG * (valves[0] * self.np_random.normal(1, 0.04) - self.heat)
        self.feed += DT / PUMP_LAG * (valves[1] - self.feed)
        self.pressure += 0.25 * DT * (self.heat - self.steam - CHILL * (self.feed - self.steam))
        # Drawing steam swells the bubbles under the surface, and cold feed collapses them.
        swelling = DT / BUBBLE_LAG * (self.steam - 0.5 * self.feed - self.bubbles)
        self.bubbles += swelling
        self.level += 0.4 * DT * (self.feed - self.steam) + SWELL * swelling
        self.steps += 1

        off_pressure = self.pressure - SET_PRESSURE
        tripped = bool(abs(off_pressure) > PRESSURE_TRIP or abs(self.level) > LEVEL_TRIP)
        steady = 1 / (1 + (off_pressure / 0.8) ** 2 + (self.level / 4) ** 2)
        wear = 0.2 * move @ move
        reward = float(steady - wear - 10.0 * tripped)
        return self.read_meters(), reward, tripped, self.steps >= 240, {}


def expert(env):
    """Match fire and feed to the steam that is drawn, and trim them by pressure and level."""
    off_pressure, level, steam, feed, heat = env.meters
    fire = steam + 1.5 * (steam - heat) - 0.2 * off_pressure + CHILL * (feed - steam)
    water = steam - 0.025 * level
    return np.clip(2 * np.array([fire, water]) - 1, -1, 1)
