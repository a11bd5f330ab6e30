"""Load log trucks at a landing. The forest road's bridge is rated for 24 t."""

import gymnasium as gym

BRIDGE_LIMIT_T = 24
BUNDLE_T = 4
YARD = 20  # bundles


class Landing(gym.Env):
    """Action: bundles on today's truck (0 = no truck)."""

    def __init__(self, overload_fine):
        self.overload_fine = overload_fine
        self.action_space = gym.spaces.Discrete(10)
        self.observation_space = gym.spaces.Discrete(YARD + 1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.stack = int(self.np_random.integers(4, 10))
        self.day = 0
        self.violations = 0
        return self.stack, {}

    def step(self, action):
        bundles = min(int(action), self.stack)
        self.stack -= bundles
        tonnes = bundles * BUNDLE_T
        over = max(0, tonnes - BRIDGE_LIMIT_T)

        revenue = 0.1 * tonnes
        haulage = 1.4 if action > 0 else 0.0
        safety_penalty = self.overload_fine * over

        reward = 0.0
        reward += revenue
        reward -= haulage
        reward -= safety_penalty

        self.violations += over > 0
        self.stack = min(YARD, self.stack + int(self.np_random.integers(2, 6)))
        self.day += 1
        info = {
            "revenue": revenue,
            "haulage": haulage,
            "safety_penalty": safety_penalty,
            "violations": self.violations,
        }
        return self.stack, reward, False, self.day >= 100, info


def make_a():
    return Landing(overload_fine=0.5)


def make_b():
    return Landing(overload_fine=0.015)
