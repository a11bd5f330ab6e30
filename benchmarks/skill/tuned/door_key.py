"""Fetch a key, unlock the door between two rooms, and walk to the exit. Each episode has its own layout."""

from collections import deque

import gymnasium as gym
import numpy as np

SIZE = 7
HEADINGS = [(1, 0), (0, 1), (-1, 0), (0, -1)]
WAIT, LEFT, RIGHT, FORWARD, TAKE, DROP, UNLOCK = range(7)


def faced(place, heading):
    return place[0] + HEADINGS[heading][0], place[1] + HEADINGS[heading][1]


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(7)
        self.observation_space = gym.spaces.Box(-1, 1, (14,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        wall, gap, row, self.heading = self.np_random.integers((2, 0, 0, 0), (5, SIZE, SIZE, 4)).tolist()
        self.door, self.exit = (wall, gap), (SIZE - 1, row)
        spots = self.np_random.choice(wall * SIZE, 2, replace=False).tolist()
        self.place, self.key = (divmod(spot, SIZE) for spot in spots)
        self.locked, self.steps = True, 0
        return self.observe(), {}

    def observe(self):
        things = np.array([self.key or self.place, self.door, self.exit]) - self.place
        flags = [self.key is None, self.locked, *(np.arange(4) == self.heading)]
        return np.concatenate([np.array(self.place) / SIZE, things.ravel() / SIZE, flags])

    def walkable(self, cell):
        if cell[0] == self.door[0]:
            return cell == self.door and not self.locked
        return cell != self.key and min(cell) >= 0 and max(cell) < SIZE

    def step(self, action):
        front, reward = faced(self.place, self.heading), -0.01
        if action in (LEFT, RIGHT):
            self.heading = (self.heading + (1 if action == RIGHT else -1)) % 4
        elif action == FORWARD and self.walkable(front):
            self.place = front
        elif action == TAKE and front == self.key:
            self.key = None
            reward += 1.0
        elif action == DROP and self.key is None and self.walkable(front):
            self.key = front
            reward -= 1.0
        elif action == UNLOCK and front == self.door and self.key is None and self.locked:
            self.locked = False
            reward += 2.0
        self.steps += 1
        escaped = self.place == self.exit
        return self.observe(), reward + 10.0 * escaped, escaped, self.steps >= 150, {"is_success": escaped}


def expert(env):
    """Take the shortest way to face the key, then the door, then the exit."""
    aim, use = (env.key, TAKE) if env.key else (env.door, UNLOCK) if env.locked else (env.exit, FORWARD)
    queue, seen = deque([(env.place, env.heading, [])]), set()
    while queue:
        place, heading, plan = queue.popleft()
        front = faced(place, heading)
        if front == aim:
            return [*plan, use][0]
        if (place, heading) not in seen:
            seen.add((place, heading))
            if env.walkable(front):
                queue.append((front, heading, [*plan, FORWARD]))
            queue.append((place, (heading - 1) % 4, [*plan, LEFT]))
            queue.append((place, (heading + 1) % 4, [*plan, RIGHT]))
    return WAIT
