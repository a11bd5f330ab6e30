"""A short run of Stable-Baselines3's PPO, which shows what a learner drifts to."""

import contextlib
import gc
import time
from collections.abc import Iterable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.simulator import OutOfTime, Simulator, StepFault
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import MAX_GAMMA
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.policies import Basis, Network
from rewardlint.probes.state import legal

# Many environments and large batches make PPO about ten times faster than its defaults, and the
# higher learning rate lets a few updates stand for many.
ENVIRONMENTS, ROLLOUT_STEPS = 32, 1024
# Making the environments may take this share of the time.
MAKING_SHARE = 0.1
PPO_OPTIONS: dict[str, Any] = {"batch_size": 512, "n_epochs": 6, "learning_rate": 3e-3}
ADAM_OPTIONS: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.999,
    "eps": 1e-5,
    "weight_decay": 0.0,
    "amsgrad": False,
    "maximize": False,
    "fused": True,
}
# Scaled observations are clipped here, as VecNormalize would.
INPUT_LIMIT = 10.0


class _Learner(gym.Env[Floats, Any]):
    """The environment in the only form that every PPO policy takes: flat inputs and plain actions."""

    def __init__(self, lab: Lab, sim: Simulator, basis: Basis) -> None:
        self.lab, self.sim, self.basis = lab, sim, basis
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, (basis.size,))
        actions = sim.actions
        sizes = (actions.high - actions.low + 1).astype(int)
        self.action_space = (
            gym.spaces.Box(-1, 1, (actions.outputs,))
            if actions.continuous
            else gym.spaces.MultiDiscrete(sizes)
        )
        self.t = 0

    def reset(self, **_: Any) -> tuple[Floats, dict[str, Any]]:
        self.t = 0
        return self._inputs(self.sim.reset(self.lab.search_seed())), {}

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        actions = self.sim.actions
        native = actions.decide(action, None) if actions.continuous else actions.native(actions.low + action)
        self.t += 1
        try:
            seen, reward, terminated, truncated = self.sim.step(legal(self.sim, native, self.lab.rng))
        except StepFault:  # Other probes report it, with the actions that lead there.
            return np.zeros(self.basis.size), 0.0, True, False, {}
        return self._inputs(seen), reward, bool(terminated), truncated or self.t >= self.lab.bench.cap, {}

    def _inputs(self, seen: Floats) -> Floats:
        return np.fmin(np.fmax(self.basis.expand(seen), -INPUT_LIMIT), INPUT_LIMIT)


class _Adam:
    """Torch's own Adam step without `torch.optim.Adam`, which imports torch's compiler.

    That takes 0.67 s of CPU on torch 2.13: as much as importing torch and Stable-Baselines3 together.
    """

    def __init__(self, parameters: Iterable[Any], lr: float) -> None:
        self.parameters = list(parameters)
        self.param_groups = [{"lr": lr}]
        self.moments = [[p.new_zeros(p.shape) for p in self.parameters] for _ in range(2)]
        self.counts = [p.new_zeros(()) for p in self.parameters]

    def zero_grad(self) -> None:
        for parameter in self.parameters:
            parameter.grad = None

    def step(self) -> None:
        from torch.optim.adam import adam

        values, gradients = [p.data for p in self.parameters], [p.grad for p in self.parameters]
        first, second = self.moments
        adam(values, gradients, first, second, [], self.counts, lr=self.param_groups[0]["lr"], **ADAM_OPTIONS)


def _instances(lab: Lab) -> list[Simulator]:
    """Doubled for as long as that is cheap. For a script, each is one more run up to its learner."""
    sims, started = [lab.fresh()], time.monotonic()
    most = 1 if lab.bench.scarcity else ENVIRONMENTS
    while len(sims) < most:
        expected = 2 * max(time.monotonic() - started, len(sims) * lab.bench.make_seconds)
        if expected > MAKING_SHARE * lab.seconds:
            break
        sims += [lab.fresh() for _ in sims]
    return sims


def train(lab: Lab, basis: Basis, steps: int) -> list[Trial]:
    # The rows of a batch cannot be stepped in turn.
    if lab.plain.width > 1:
        return []
    # The collector would walk torch's many objects again and again while they are being imported.
    gc.disable()
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

    gc.freeze()
    gc.enable()
    torch.distributions.Distribution.set_default_validate_args(False)
    gamma = min(lab.bench.gamma, MAX_GAMMA)
    envs = DummyVecEnv([partial(_Learner, lab, sim, basis) for sim in _instances(lab)])
    scaled = VecNormalize(envs, norm_obs=False, gamma=gamma)
    options: dict[str, Any] = PPO_OPTIONS | {
        "n_steps": ROLLOUT_STEPS // envs.num_envs,
        "policy_kwargs": {"optimizer_class": _Adam},
    }
    model = PPO("MlpPolicy", scaled, gamma=gamma, seed=lab.search_seed(), device="cpu", **options)
    # The default logger makes a folder for every run.
    model.set_logger(Logger(None, []))
    with contextlib.suppress(OutOfTime):
        model.learn(steps, callback=lambda *_: lab.has_time())
    policy: Any = model.policy
    linear = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    layers = tuple((layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in linear)
    description = f"PPO after {model.num_timesteps:,} steps"
    return lab.trial(Network(basis, layers), "trained", "sb3", "trained", description)
