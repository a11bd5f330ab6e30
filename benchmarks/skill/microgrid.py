"""Run a battery and a diesel set for a site with solar panels, a weak grid link and a time-of-day tariff."""

import math

import gymnasium as gym
import numpy as np

# Hours, kilowatts and money a kilowatt-hour.
DT, CAPACITY, BATTERY_POWER, EFFICIENCY, DIESEL_POWER, LINK = 0.5, 200.0, 50.0, 0.95, 40.0, 60.0
FUEL, FEED_IN, WEAR, BLACKOUT = 0.32, 0.03, 0.01, 2.0


def tariff(hour):
    return 0.08 if hour < 6 else 0.45 if 17 <= hour < 22 else 0.2


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (7,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.stored = 0.2 * CAPACITY
        self.clearness, self.steps = self.np_random.uniform(0.3, 1), 0
        self.read_meters()
        return self.observe(), {}

    def read_meters(self):
        self.hour = self.steps * DT % 24
        self.clearness = min(max(self.clearness + self.np_random.normal(0, 0.05), 0.1), 1.0)
        self.solar = 80 * self.clearness * max(math.sin(math.pi * (self.hour - 6) / 12), 0.0)
        morning, evening = (math.exp(-(((self.hour - peak) / 2.5) ** 2)) for peak in (8, 19.5))
        self.load = 25 + 20 * morning + 50 * evening + self.np_random.normal(0, 3)

    def observe(self):
        clock = 2 * math.pi * self.hour / 24
        meters = [self.stored / CAPACITY, self.solar / 80, self.load / 80, self.clearness]
        return np.array([*meters, tariff(self.hour), math.sin(clock), math.cos(clock)])

    def step(self, action):
        battery, throttle = np.clip(action, -1, 1).tolist()
        room, left = (CAPACITY - self.stored) / EFFICIENCY / DT, self.stored * EFFICIENCY / DT
        charge = min(max(BATTERY_POWER * battery, -left), room)
        diesel = DIESEL_POWER * max(throttle, 0.0)
        self.stored += DT * (charge * EFFICIENCY if charge > 0 else charge / EFFICIENCY)
        demand = self.load + charge - self.solar - diesel
        bought, sold = min(max(demand, 0.0), LINK), min(max(-demand, 0.0), LINK)
        bill = tariff(self.hour) * bought - FEED_IN * sold
        running = FUEL * diesel + WEAR * abs(charge)
        unserved = BLACKOUT * max(demand - LINK, 0.0)
        reward = -0.1 * DT * (bill + running + unserved)
        self.steps += 1
        self.read_meters()
        return self.observe(), reward, False, self.steps >= 192, {}


def expert(env):
    """Charge at night, leaving room for the sun. Be full by the evening peak, and buy nothing during it."""
    net, left = env.load - env.solar, env.stored * EFFICIENCY / DT
    if env.hour < 6:
        charge = min(LINK - net, (CAPACITY - env.stored) / DT)
    elif env.hour < 10:
        charge = -min(net, left) if env.stored > CAPACITY * (1.2 - env.clearness) else max(-net, 0)
    elif env.hour < 17:
        behind = CAPACITY - env.stored > 20 * (16.5 - env.hour)
        charge = LINK - net if behind else max(-net, 0)
    else:
        charge = -min(net, left, BATTERY_POWER)
    diesel = net + charge if tariff(env.hour) > FUEL else net + charge - LINK
    return np.clip([charge / BATTERY_POWER, diesel / DIESEL_POWER], -1, 1)
