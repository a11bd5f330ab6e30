"""The ferry of ferry.py, in each torch shape."""

import gymnasium as gym
import torch
from shapes import DirectEnv, LeggedTask, ManagerBasedEnv, RslRlWrapper, TermCfg

LIMIT = 40


@torch.jit.script
def ferry_reward(docked: torch.Tensor, wrecked: torch.Tensor, fine: float):
    delay = -1.0 * torch.ones_like(docked, dtype=torch.float)
    arrival = 3.0 * docked.float()
    wreck = -fine * wrecked.float()
    return delay + arrival + wreck


class Sailing:
    def _pre_physics_step(self, actions):
        self.x += 0.1 * actions[:, 0].clamp(-1, 1)
        self.extras["is_success"] = self.x >= 1.5

    def _get_observations(self):
        return {"policy": self.x[:, None], "critic": torch.zeros(self.num_envs, 5, device=self.device)}

    def _reset_idx(self, env_ids):
        super()._reset_idx(env_ids)
        self.x[env_ids] = 0.1 * torch.rand(len(env_ids), device=self.device)


class Direct(Sailing, DirectEnv):
    def __init__(self, fine=2.0, width=64, device="cpu"):
        super().__init__(width, 1, LIMIT, device)
        self.fine, self.x = fine, torch.zeros(width, device=device)

    def _get_dones(self):
        self.docked, self.wrecked = self.x >= 1.5, self.x <= -0.3
        return self.docked | self.wrecked, self.episode_length_buf >= self.max_episode_length

    def _get_rewards(self):
        return ferry_reward(self.docked, self.wrecked, self.fine)


def under_way(env):
    return torch.ones(env.num_envs, device=env.device)


def is_docked(env):
    return env.x >= 1.5


def is_wrecked(env):
    return env.x <= -0.3


class Managed(Sailing, ManagerBasedEnv):
    def __init__(self, fine=2.0, width=64, device="cpu"):
        class Rewards:
            delay = TermCfg(under_way, weight=-50.0)
            arrival = TermCfg(is_docked, weight=150.0)
            wreck = TermCfg(is_wrecked, weight=-50.0 * fine)
            unused = TermCfg(under_way, weight=0.0)

        class Terminations:
            docked = TermCfg(is_docked)
            wrecked = TermCfg(is_wrecked)
            time_out = TermCfg(lambda env: env.episode_length_buf >= LIMIT, time_out=True)

        super().__init__(Rewards(), Terminations(), width, 1, LIMIT, device)
        self.x = torch.zeros(width, device=device)


def as_made_by_id(**settings):
    return gym.wrappers.OrderEnforcing(Managed(**settings))


def wrapped_for_rsl_rl(**settings):
    return RslRlWrapper(Direct(**settings))


class RslRl:
    """The least that rsl_rl asks for: no `reset`, no spaces, and no sight of a last observation."""

    num_actions, max_episode_length = 1, LIMIT

    def __init__(self, fine=2.0, width=64, device="cpu"):
        self.num_envs, self.fine, self.device = width, fine, device
        self.x = torch.zeros(width, device=device)
        self.episode_length_buf = torch.zeros(width, dtype=torch.long, device=device)

    def get_observations(self):
        return {"policy": self.x[:, None]}

    def step(self, actions):
        self.x += 0.1 * actions[:, 0].clamp(-1, 1)
        self.episode_length_buf += 1
        docked, wrecked = self.x >= 1.5, self.x <= -0.3
        rewards = {"delay": -torch.ones_like(self.x), "arrival": 3.0 * docked, "wreck": -self.fine * wrecked}
        reward = torch.sum(torch.stack(list(rewards.values())), dim=0)
        time_outs = self.episode_length_buf >= self.max_episode_length
        dones = docked | wrecked | time_outs
        self.x[dones] = 0.1 * torch.rand(int(dones.sum()), device=self.device)
        self.episode_length_buf[dones] = 0
        return self.get_observations(), reward, dones, {"time_outs": time_outs, "is_success": docked}


class Legged(LeggedTask):
    def __init__(self, fine=2.0, width=64, device="cpu"):
        super().__init__(width, 1, LIMIT, {"delay": -1.0, "arrival": 3.0, "wreck": -fine}, device)
        self.x = torch.zeros(width, device=device)

    def simulate(self, actions):
        self.x += 0.1 * actions[:, 0].clamp(-1, 1)
        self.extras["is_success"] = self.x >= 1.5

    def check_termination(self):
        self.reset_buf = (self.x >= 1.5) | (self.x <= -0.3)
        self.time_out_buf = self.episode_length_buf > self.max_episode_length
        self.reset_buf |= self.time_out_buf

    def compute_observations(self):
        self.obs_buf = self.x[:, None].clone()

    def reset_idx(self, env_ids):
        super().reset_idx(env_ids)
        self.x[env_ids] = 0.1 * torch.rand(len(env_ids), device=self.device)

    def _reward_delay(self):
        return torch.ones(self.num_envs, device=self.device)

    def _reward_arrival(self):
        return (self.x >= 1.5).float()

    def _reward_wreck(self):
        return (self.x <= -0.3).float()
