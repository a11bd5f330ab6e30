"""Base classes with the calling conventions of Isaac Lab, rsl_rl and legged_gym, and no physics engine."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field

import gymnasium as gym
import numpy as np
import torch


class Context:
    """Like Isaac Sim's, there can be only one."""

    live = staticmethod(lambda: None)

    def __init__(self):
        if Context.live() is not None and Context.live().is_open:
            raise RuntimeError("Simulation context already exists.")
        self.is_open, Context.live = True, weakref.ref(self)


class DirectEnv(gym.Env):
    is_vector_env = True
    step_dt = 0.02

    def __init__(self, num_envs, actions, max_episode_length, device="cpu"):
        self.context, self.device = Context(), device
        self.num_envs, self.max_episode_length = num_envs, max_episode_length
        self.single_action_space = gym.spaces.Box(-1, 1, (actions,))
        self.action_space = gym.vector.utils.batch_space(self.single_action_space, num_envs)
        self.episode_length_buf = torch.zeros(num_envs, dtype=torch.long, device=device)
        self.reset_terminated = torch.zeros(num_envs, dtype=torch.bool, device=device)
        self.reset_time_outs = torch.zeros(num_envs, dtype=torch.bool, device=device)
        self.extras = {}

    def reset(self, seed=None, options=None):
        if seed is not None:
            torch.manual_seed(seed)
        self._reset_idx(torch.arange(self.num_envs, device=self.device))
        return self._get_observations(), self.extras

    def step(self, action):
        self._pre_physics_step(action.to(self.device))
        self.episode_length_buf += 1
        self.reset_terminated[:], self.reset_time_outs[:] = self._get_dones()
        self.reset_buf = self.reset_terminated | self.reset_time_outs
        self.reward_buf = self._get_rewards()
        ended = self.reset_buf.nonzero().squeeze(-1)
        if len(ended) > 0:
            self._reset_idx(ended)
        self.obs_buf = self._get_observations()
        return self.obs_buf, self.reward_buf, self.reset_terminated, self.reset_time_outs, self.extras

    def _reset_idx(self, env_ids):
        self.episode_length_buf[env_ids] = 0

    def close(self):
        self.context.is_open = False


@dataclass
class TermCfg:
    func: Callable
    weight: float = 0.0
    time_out: bool = False
    params: dict = field(default_factory=dict)


class Manager:
    def __init__(self, cfg, env):
        self.cfg, self._env = cfg, env
        self.active_terms = [name for name in vars(type(cfg)) if not name.startswith("_")]

    def get_term_cfg(self, name):
        return getattr(self.cfg, name)


class RewardManager(Manager):
    def __init__(self, cfg, env):
        super().__init__(cfg, env)
        self._reward_buf = torch.zeros(env.num_envs, device=env.device)
        self._step_reward = torch.zeros(env.num_envs, len(self.active_terms), device=env.device)

    def compute(self, dt):
        self._reward_buf.zero_()
        for column, term in enumerate(map(self.get_term_cfg, self.active_terms)):
            paid = term.func(self._env, **term.params) * term.weight * dt
            self._reward_buf += paid
            self._step_reward[:, column] = paid / dt
        return self._reward_buf


class TerminationManager(Manager):
    def compute(self):
        self._met = {name: self.get_term_cfg(name).func(self._env) for name in self.active_terms}
        return (
            torch.stack(
                [met for name, met in self._met.items() if self.get_term_cfg(name).time_out == kind]
            ).any(0)
            for kind in (False, True)
        )

    def get_term(self, name):
        return self._met[name]


class ManagerBasedEnv(DirectEnv):
    def __init__(self, rewards, terminations, *sizes):
        super().__init__(*sizes)
        self.reward_manager = RewardManager(rewards, self)
        self.termination_manager = TerminationManager(terminations, self)

    def _get_dones(self):
        return self.termination_manager.compute()

    def _get_rewards(self):
        return self.reward_manager.compute(dt=self.step_dt)


class RslRlWrapper:
    """What Isaac Lab puts around its environments for rsl_rl."""

    def __init__(self, env):
        self.env, self.unwrapped = env, env.unwrapped
        self.num_envs, self.device = env.num_envs, env.device
        self.num_actions = int(np.prod(env.single_action_space.shape))

    def reset(self):
        return self.env.reset()

    def step(self, actions):
        observations, rewards, terminated, truncated, extras = self.env.step(actions)
        extras["time_outs"] = truncated
        return observations, rewards, (terminated | truncated).long(), extras

    def close(self):
        self.env.close()


class LeggedTask:
    def __init__(self, num_envs, num_actions, max_episode_length, reward_scales, device="cpu"):
        self.device = device
        self.num_envs, self.num_actions, self.max_episode_length = num_envs, num_actions, max_episode_length
        self.rew_buf = torch.zeros(num_envs, device=device)
        self.episode_length_buf = torch.zeros(num_envs, dtype=torch.long, device=device)
        self.reset_buf = torch.ones(num_envs, dtype=torch.long, device=device)
        self.time_out_buf = torch.zeros(num_envs, dtype=torch.bool, device=device)
        self.privileged_obs_buf, self.extras = None, {}
        self.reward_scales, self.reward_names = reward_scales, list(reward_scales)
        self.reward_functions = [getattr(self, f"_reward_{name}") for name in reward_scales]

    def reset(self):
        self.reset_idx(torch.arange(self.num_envs, device=self.device))
        return self.step(torch.zeros(self.num_envs, self.num_actions, device=self.device))[:2]

    def step(self, actions):
        self.simulate(actions)
        self.episode_length_buf += 1
        self.check_termination()
        self.compute_reward()
        self.reset_idx(self.reset_buf.nonzero().flatten())
        self.compute_observations()
        return self.obs_buf, self.privileged_obs_buf, self.rew_buf, self.reset_buf, self.extras

    def compute_reward(self):
        self.rew_buf[:] = 0.0
        for index in range(len(self.reward_functions)):
            name = self.reward_names[index]
            self.rew_buf += self.reward_functions[index]() * self.reward_scales[name]

    def reset_idx(self, env_ids):
        if len(env_ids):
            self.episode_length_buf[env_ids] = 0
            self.reset_buf[env_ids] = 1
            self.extras["time_outs"] = self.time_out_buf
