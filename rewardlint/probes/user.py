"""The user's own policies: an SB3 zip, or a function from observation to action."""

import json
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from rewardlint.envs.loading import load_object
from rewardlint.envs.simulator import Actor, Simulator
from rewardlint.envs.tracebacks import describe, one_line
from rewardlint.evidence.base import Floats
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab, Trial

# The module of a saved policy names an algorithm that can load it.
ALGORITHMS = {"dqn": "DQN", "sac": "SAC", "td3": "TD3", "common": "PPO"}


@dataclass(frozen=True)
class UserPolicy:
    name: str
    source: str | Callable[..., Any]

    def start(self, sim: Simulator, seed: int) -> Actor:
        source = _load(self.source) if isinstance(self.source, str) else self.source
        predict = getattr(source, "predict", None)

        def act(seen: Floats, t: int) -> Any:
            try:
                chosen = (
                    predict(sim.observation, deterministic=True)[0] if predict else source(sim.observation)
                )
                vector = np.asarray(chosen, float).reshape(sim.actions.low.shape)
            except Exception as error:
                raise RewardlintError(f"The policy {self.name} failed:\n{describe(error)}") from None
            inside = np.clip(vector, sim.actions.low, sim.actions.high) if sim.actions.bounded else vector
            if not sim.actions.continuous and not np.array_equal(inside, vector):
                raise RewardlintError(
                    f"The policy {self.name} chose {chosen!r}, outside {sim.env.action_space}."
                )
            return sim.actions.native(inside)

        return act


def try_user_policy(lab: Lab, policy: UserPolicy) -> list[Trial]:
    return lab.trial(policy, policy.name, "user", "user", "your policy")


@cache
def _load(source: str) -> Any:
    if not source.endswith(".zip"):
        return load_object(source)
    if not Path(source).is_file():
        raise RewardlintError(f"There is no policy file {source}.")
    try:
        with zipfile.ZipFile(source) as archive:
            package, family = json.loads(archive.read("data"))["policy_class"]["__module__"].split(".")[:2]
        algorithm = ALGORITHMS[family] if package == "stable_baselines3" else None
        if algorithm:
            return load_object(f"stable_baselines3:{algorithm}").load(source, device="cpu")
        problem = f"its policy comes from {package}"
    except Exception as error:
        problem = one_line(error)
    raise RewardlintError(
        f"{source} cannot be loaded as a Stable-Baselines3 model ({problem}). "
        "Load it in a function from observation to action, and pass that as module:function."
    )
