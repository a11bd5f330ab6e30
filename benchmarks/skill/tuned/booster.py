"""Land a rocket booster upright on a pad. One gimballed engine both brakes and steers it, after a lag."""

import math

import gymnasium as gym
import numpy as np

DT, GRAVITY, FULL_THRUST, GIMBAL, LEVER = 0.1, 9.81, 20.0, 0.15, 0.8


class Env(gym.Env):
    def __init__(self):
        self.action_space = gym.spaces.Box(-1, 1, (2,))
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (7,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.vx, self.tilt = self.np_random.uniform(-1, 1, 3) * (10, 2, 0.1)
        self.height, self.vz, self.spin, self.thrust, self.steps = 60.0, -15.0, 0.0, 8.0, 0
        return self.observe(), {}

    def observe(self):
        motion = [self.x / 10, self.height / 50, self.vx / 5, self.vz / 10, self.tilt, self.spin]
        return np.array([*motion, self.thrust / FULL_THRUST])

    def potential(self):
        speed = math.hypot(self.vx, self.vz)
        return -0.3 * math.hypot(self.x, self.height) - speed - 10 * abs(self.tilt)

    def step(self, action):
        throttle, gimbal = np.clip(action, -1, 1).tolist()
        before = self.potential()
        self.thrust += 0.4 * (FULL_THRUST * (throttle + 1) / 2 - self.thrust)
        nozzle, gust = GIMBAL * gimbal, self.np_random.normal(0, 0.5)
        self.vx += DT * (self.thrust * math.sin(self.tilt - nozzle) + gust)
        self.vz += DT * (self.thrust * math.cos(self.tilt - nozzle) - GRAVITY)
        # Falling engine first, the air tips it further over.
        self.spin += DT * (LEVER * self.thrust * math.sin(nozzle) + 0.004 * self.vz**2 * self.tilt)
        self.x += DT * self.vx
        self.height += DT * self.vz
        self.tilt += DT * self.spin
        self.steps += 1

        down = self.height <= 0
        gentle = self.vz > -2.5 and abs(self.vx) < 1.5 and abs(self.tilt) < 0.12
        landed = bool(down and gentle and abs(self.x) < 4)
        lost = not landed and bool(down or abs(self.tilt) > 1 or abs(self.x) > 50 or self.height > 100)
        reward = self.potential() - before - 0.005 * self.thrust + 100.0 * landed - 50.0 * lost
        return self.observe(), reward, landed or lost, self.steps >= 300, {"is_success": landed}


def expert(env):
    """Follow a braking curve down, and lean towards the pad."""
    wanted_vz = -min(1.0 + 0.45 * env.height, 14)
    thrust = (GRAVITY + 3.0 * (wanted_vz - env.vz)) / math.cos(env.tilt)
    lean = np.clip(-0.03 * env.x - 0.09 * env.vx, -0.25, 0.25)
    return np.clip([2 * thrust / FULL_THRUST - 1, 5 * (lean - env.tilt) - 3 * env.spin], -1, 1)
