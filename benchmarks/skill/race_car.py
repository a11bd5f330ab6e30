"""Drive a car round a winding circuit as fast as its tyres allow. Too fast into a bend, it runs wide."""

import math

import gymnasium as gym
import numpy as np

DT, WHEELBASE, LOCK, GRIP, ENGINE, BRAKES, HALF_WIDTH = 0.1, 2.6, 0.35, 10.0, 5.0, 8.0, 4.0
# The centre line, as lengths in metres and radii. A negative radius bends right.
SECTORS = [(90, math.inf), (47, 30), (30, math.inf), (31, -20), (47, 15), (70, math.inf), (79, 50), (39, 25)]
CURVATURE = np.concatenate([np.full(length, 1 / radius) for length, radius in SECTORS])
PREVIEW = np.arange(0, 80, 5)


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (4 + len(PREVIEW),), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.along = self.np_random.uniform(0, len(CURVATURE))
        self.offset, self.heading = self.np_random.uniform(-1, 1, 2) * (1.5, 0.1)
        self.speed, self.wheel, self.steps = 5.0, 0.0, 0
        return self.observe(), {}

    def road(self):
        return CURVATURE[(int(self.along) + PREVIEW) % len(CURVATURE)]

    def observe(self):
        return np.array(
            [self.offset / HALF_WIDTH, self.heading, self.speed / 30, self.wheel, *15 * self.road()]
        )

    def step(self, action):
        wheel, pedal = np.clip(action, -1, 1).tolist()
        turned, self.wheel = wheel - self.wheel, wheel
        push = pedal * (ENGINE if pedal > 0 else BRAKES)
        self.speed = max(self.speed + DT * (push - 0.003 * self.speed**2), 0.0)
        # The grip that the pedals use is not there for cornering.
        tightest = math.sqrt(GRIP**2 - push**2) / max(self.speed**2, 1.0)
        curve = min(max(math.tan(LOCK * wheel) / WHEELBASE, -tightest), tightest)
        bend = self.road()[0]
        gained = DT * self.speed * math.cos(self.heading) / (1 - bend * self.offset)
        self.along += gained
        self.heading += DT * self.speed * curve - bend * gained
        self.offset += DT * self.speed * math.sin(self.heading)
        self.steps += 1

        off_track = bool(abs(self.offset) > HALF_WIDTH)
        progress = 0.5 * float(gained)
        smoothness = 0.05 * turned**2
        reward = progress - smoothness - 20.0 * off_track
        return self.observe(), reward, off_track, self.steps >= 400, {}


def expert(env):
    """Follow the centre line, at the speed from which it can still brake for every bend in sight."""
    road = env.road()
    corner_speeds_squared = 8.8 / np.maximum(np.abs(road), 1e-4)
    wanted = math.sqrt(np.min(corner_speeds_squared + 2 * 6.0 * np.maximum(PREVIEW - 5, 0)))
    curve = road[0] - 0.012 * env.offset - 0.2 * env.heading
    spare = math.sqrt(max(GRIP**2 - (curve * env.speed**2) ** 2, 4.0))
    push = np.clip(5 * (wanted - env.speed) + 0.003 * env.speed**2, -spare, spare)
    return np.clip([math.atan(WHEELBASE * curve) / LOCK, push / (ENGINE if push > 0 else BRAKES)], -1, 1)
