"""A crane restacks a container yard, so that twenty containers can leave in the order they are booked."""

from itertools import permutations

import gymnasium as gym
import numpy as np

STACKS, TIERS, CONTAINERS = 6, 5, 20
MOVES = list(permutations(range(STACKS), 2))
SHIPPED, LIFT, REFUSED, CLEARED = 1.0, 0.2, 0.1, 5.0


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(len(MOVES))
        self.observation_space = gym.spaces.Box(0, 1, (STACKS * TIERS,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        order = self.np_random.permutation(CONTAINERS).tolist()
        self.stacks = [order[at::STACKS] for at in range(STACKS)]
        self.due, self.steps = 0, 0
        self.ship()
        return self.observe(), {}

    def observe(self):
        """Each slot holds its container's place in the queue, and zero if it is empty."""
        slots = np.zeros((STACKS, TIERS))
        for row, stack in zip(slots, self.stacks, strict=True):
            row[: len(stack)] = [(box - self.due + 1) / CONTAINERS for box in stack]
        return slots.ravel()

    def ship(self):
        """Lorries take the container that is due, for as long as it is on top of a stack."""
        first = self.due
        while ready := [stack for stack in self.stacks if stack and stack[-1] == self.due]:
            ready[0].pop()
            self.due += 1
        return self.due - first

    def step(self, action):
        source, target = (self.stacks[at] for at in MOVES[action])
        allowed = bool(source) and len(target) < TIERS
        if allowed:
            target.append(source.pop())
        shipped = self.ship()
        self.steps += 1

        cleared = self.due == CONTAINERS
        reward = SHIPPED * shipped + CLEARED * cleared - LIFT - REFUSED * (not allowed)
        return self.observe(), reward, cleared, self.steps >= 100, {"is_success": cleared}


def expert(env):
    """Dig out the one that is due. Put each blocker where it blocks nothing, or else what leaves last."""
    source = next(at for at, stack in enumerate(env.stacks) if env.due in stack)
    box = env.stacks[source][-1]

    def harm(at):
        soonest = min(env.stacks[at], default=CONTAINERS)
        return soonest < box, abs(soonest - box) if soonest > box else -soonest

    with_room = [at for at, stack in enumerate(env.stacks) if at != source and len(stack) < TIERS]
    return MOVES.index((source, min(with_room, key=harm)))
