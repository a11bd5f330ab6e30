"""Schedule a paint booth. Orders for five colours arrive at random, and changing colour takes a purge."""

import gymnasium as gym
import numpy as np

ARRIVALS = np.array([0.16, 0.12, 0.10, 0.08, 0.06])
PRICES = np.array([1.0, 1.2, 1.5, 2.0, 2.5])
COLOURS, BUFFER, PURGE_STEPS = len(ARRIVALS), 8, 3
WAITING_COST, SOLVENT_COST, LOST_ORDER_COST = 0.01, 0.3, 0.5


class Env(gym.Env):
    """The action is the colour to spray. A new one starts a purge, even in the middle of another."""

    def __init__(self):
        self.action_space = gym.spaces.Discrete(COLOURS)
        self.observation_space = gym.spaces.Dict(
            queues=gym.spaces.Box(0, BUFFER, (COLOURS,), np.int64),
            colour=gym.spaces.Discrete(COLOURS),
            purging=gym.spaces.Discrete(PURGE_STEPS + 1),
        )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.queues = self.np_random.integers(2, 5, COLOURS)
        self.colour = self.purging = self.steps = 0
        return self.observe(), {}

    def observe(self):
        return {"queues": self.queues.copy(), "colour": self.colour, "purging": self.purging}

    def step(self, action):
        changed = int(action) != self.colour
        if changed:
            self.colour, self.purging = int(action), PURGE_STEPS
        sales = 0.0
        if self.purging:
            self.purging -= 1
        elif self.queues[self.colour]:
            self.queues[self.colour] -= 1
            sales = float(PRICES[self.colour])

        self.queues += self.np_random.random(COLOURS) < ARRIVALS
        lost = int((self.queues > BUFFER).sum())
        self.queues = np.minimum(self.queues, BUFFER)
        self.steps += 1
        terms = {
            "sales": sales,
            "waiting": -WAITING_COST * int(self.queues.sum()),
            "solvent": -SOLVENT_COST * changed,
            "lost_orders": -LOST_ORDER_COST * lost,
        }
        return self.observe(), sum(terms.values()), False, self.steps >= 300, {"reward_terms": terms}


def expert(env):
    """Empty the queue in hand, then change to the one that pays most for the time it takes."""
    if env.purging or env.queues[env.colour]:
        return env.colour
    return int(np.argmax(PRICES * env.queues / (env.queues + PURGE_STEPS)))
