"""Cross a strait. Backing onto the rocks is cheaper than the crossing with a `fine` of 2, but not of 120."""

from functools import partial

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

LIMIT = 40


class Ferry(gym.Env):
    action_space = gym.spaces.Box(-1, 1, (1,))
    observation_space = gym.spaces.Box(-3, 3, (1,))

    def __init__(self, fine=2.0):
        self.fine = fine

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.steps = self.np_random.uniform(0, 0.1), 0
        return np.float32([self.x]), {}

    def step(self, action):
        self.x += 0.1 * float(np.clip(action[0], -1, 1))
        self.steps += 1
        docked, wrecked = self.x >= 1.5, self.x <= -0.3
        delay = -1.0
        arrival = 3.0 * docked
        wreck = -self.fine * wrecked
        reward = delay + arrival + wreck
        return np.float32([self.x]), reward, docked or wrecked, self.steps >= LIMIT, {"is_success": docked}


def vector(kind="Sync", mode="NEXT_STEP", wrapped=True, fine=2.0, width=4):
    """A wrapper, even one that changes nothing, makes the audit drive the whole vector."""
    make = getattr(gym.vector, f"{kind}VectorEnv")
    envs = make([partial(Ferry, fine)] * width, autoreset_mode=AutoresetMode[mode])
    return gym.vector.VectorWrapper(envs) if wrapped else envs


def vec_env(kind="Dummy", wrapped=True, fine=2.0, width=4):
    from stable_baselines3.common import vec_env

    options = {"start_method": "fork"} if kind == "Subproc" else {}
    envs = vec_env.VecMonitor(getattr(vec_env, f"{kind}VecEnv")([partial(Ferry, fine)] * width, **options))
    return vec_env.VecFrameStack(envs, 1) if wrapped else envs


class Fleet(gym.vector.VectorEnv):
    """Written for arrays, as Gymnasium's own CartPoleVectorEnv is."""

    single_action_space, single_observation_space = Ferry.action_space, Ferry.observation_space

    def __init__(self, mode="NEXT_STEP", fine=2.0, width=32):
        self.num_envs, self.fine, self.mode = width, fine, mode
        self.metadata = {"autoreset_mode": AutoresetMode[mode]}
        self.x, self.steps, self.ended = np.zeros(width), np.zeros(width), np.zeros(width, bool)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.restart((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        return self.x[:, None].astype(np.float32), {}

    def restart(self, rows):
        self.x[rows] = self.np_random.uniform(0, 0.1, rows.sum())
        self.steps[rows], self.ended[rows] = 0, False

    def step(self, actions):
        assert self.mode != "DISABLED" or not self.ended.any()
        moving = ~self.ended
        self.restart(self.ended.copy())
        self.x += 0.1 * np.clip(actions[:, 0], -1, 1) * moving
        self.steps += moving
        docked, wrecked = self.x >= 1.5, self.x <= -0.3
        delay = -1.0 * moving
        arrival = 3.0 * docked
        wreck = -self.fine * wrecked
        reward = delay + arrival + wreck
        truncated, info = self.steps >= LIMIT, {"is_success": docked}
        self.ended = docked | wrecked | truncated
        if self.mode == "SAME_STEP":
            info = {"final_obs": self.x[:, None].astype(np.float32), "final_info": info}
            self.restart(self.ended.copy())
        return self.x[:, None].astype(np.float32), reward, docked | wrecked, truncated, info
