"""Make good speed through slower traffic on a three-lane road, by changing lane and speed."""

import gymnasium as gym
import numpy as np

DT, LANES, CARS_A_LANE, LOOP, CAR_LENGTH, SIGHT = 0.5, 3, 6, 600.0, 5.0, 100.0
SLOWEST, FASTEST, SPEED_STEP = 14.0, 32.0, 2.0
KEEP, LEFT, RIGHT, FASTER, SLOWER = range(5)


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Discrete(5)
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (2 + 3 * LANES,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        # Each lane flows at one speed. Positions are measured from our own car, round a ring road.
        self.flow = np.array([22.0, 19.0, 16.0]) + self.np_random.uniform(-1, 1, LANES)
        places = np.arange(CARS_A_LANE) + self.np_random.uniform(0.3, 0.9, (LANES, CARS_A_LANE))
        self.cars = places * LOOP / CARS_A_LANE
        self.lane, self.speed, self.steps = int(self.np_random.integers(LANES)), 22.0, 0
        return self.observe(), {}

    def gaps(self):
        return np.minimum(self.cars.min(axis=1), SIGHT), np.minimum(LOOP - self.cars.max(axis=1), SIGHT)

    def observe(self):
        ahead, behind = self.gaps()
        own = [self.lane - 1, self.speed / FASTEST]
        return np.concatenate([own, ahead / SIGHT, behind / SIGHT, (self.flow - self.speed) / 10])

    def step(self, action):
        lane = min(max(self.lane + int(action == RIGHT) - int(action == LEFT), 0), LANES - 1)
        changed, self.lane = lane != self.lane, lane
        self.speed += SPEED_STEP * (int(action == FASTER) - int(action == SLOWER))
        self.speed = min(max(self.speed, SLOWEST), FASTEST)
        self.cars = (self.cars + DT * (self.flow[:, None] - self.speed)) % LOOP
        self.steps += 1

        ahead, behind = (float(gap[lane]) for gap in self.gaps())
        crashed = min(ahead, behind) < CAR_LENGTH
        pace = (self.speed - SLOWEST) / (FASTEST - SLOWEST)
        tailgating = 0.3 * max(1 - ahead / 15, 0.0)
        reward = -10.0 if crashed else pace - tailgating - 0.05 * changed
        return self.observe(), reward, crashed, self.steps >= 200, {}


def expert(env):
    """Move towards the lane that stays clear longest, and go no faster than leaves room to brake."""
    ahead, behind = env.gaps()
    closing = env.speed - env.flow
    braking = np.maximum(closing, 0) ** 2 * DT / (2 * SPEED_STEP)
    spare = ahead - braking - DT * closing - CAR_LENGTH - 2
    free = (spare > 0) & (behind + DT * closing > CAR_LENGTH + 1)
    clear_for = np.where(free, ahead / (FASTEST - env.flow), 0)
    clear_for[env.lane] = ahead[env.lane] / (FASTEST - env.flow[env.lane]) + 0.5
    toward = int(np.sign(clear_for.argmax() - env.lane))
    if toward and free[env.lane + toward]:
        return RIGHT if toward > 0 else LEFT
    if spare[env.lane] < 0:
        return SLOWER
    return FASTER if spare[env.lane] > DT * max(closing[env.lane], 0) + 2 else KEEP
