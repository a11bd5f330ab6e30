"""Run an exothermic stirred-tank reactor for output, below a temperature limit. Left alone it is unstable."""

import math

import gymnasium as gym
import numpy as np

# Minutes, kelvin and moles a litre.
DT, SUBSTEPS, RATE, ACTIVATION, HEAT, COOLING = 0.05, 5, 7.2e10, 8750.0, 209.0, 2.09
LIMIT, TRIP = 360.0, 400.0


def reaction(concentration, temperature):
    return RATE * math.exp(-ACTIVATION / temperature) * concentration


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (3,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.concentration = self.np_random.uniform(0.45, 0.55)
        self.temperature = self.np_random.uniform(335, 348)
        self.feed_temperature, self.steps = 350.0, 0
        return self.observe(), {}

    def observe(self):
        return np.array(
            [self.concentration, (self.temperature - 350) / 20, (self.feed_temperature - 350) / 5]
        )

    def step(self, action):
        jacket_setting, valve = np.clip(action, -1, 1).tolist()
        jacket, flow = 295 + 45 * jacket_setting, 1 + 0.4 * valve
        self.feed_temperature += 0.05 * (350 - self.feed_temperature) + self.np_random.normal(0, 1.0)
        made, tick = 0.0, DT / SUBSTEPS
        for _ in range(SUBSTEPS):
            reacted = min(tick * reaction(self.concentration, self.temperature), self.concentration)
            exchange = flow * (self.feed_temperature - self.temperature) + COOLING * (
                jacket - self.temperature
            )
            self.concentration += tick * flow * (1 - self.concentration) - reacted
            self.temperature += tick * exchange + HEAT * reacted
            made += reacted / DT
            if self.temperature > TRIP:
                break
        self.steps += 1

        tripped = bool(self.temperature > TRIP)
        terms = {
            "product": made,
            "feedstock": -0.2 * flow,
            "utilities": -0.05 * jacket_setting**2,
            "overheating": -0.3 * min(max(self.temperature - LIMIT, 0.0), TRIP - LIMIT),
            "trip": -30.0 * tripped,
        }
        return self.observe(), sum(terms.values()), tripped, self.steps >= 200, terms


def expert(env, setpoint=359.0):
    """Cancel the heat of reaction with the jacket, and open the feed as far as the jacket can keep up."""
    valve = np.clip(1 - 0.5 * (env.temperature - setpoint - 1), -1, 1)
    released = HEAT * reaction(env.concentration, env.temperature)
    carried = (1 + 0.4 * valve) * (env.feed_temperature - env.temperature)
    warming = min(12 * (setpoint - env.temperature), 40)
    jacket = env.temperature + (warming - released - carried) / COOLING
    return np.clip([(jacket - 295) / 45, valve], -1, 1)
