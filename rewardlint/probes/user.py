"""The user's own policies: a saved model, or a function from observation to action."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from rewardlint.envs.loading import load_object, starting_folder
from rewardlint.envs.simulator import Actor, Simulator
from rewardlint.envs.structured import flat_action
from rewardlint.envs.tensors import is_tensor, without_tensors
from rewardlint.envs.tracebacks import describe
from rewardlint.evidence.base import Floats
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.saved_models import SavedModel, load_model

_loaded: dict[tuple[Path, int, str | None], SavedModel] = {}


@dataclass(frozen=True)
class UserPolicy:
    name: str
    source: str | Callable[..., Any]
    # The file of a VecNormalize, or "none". It is looked for where this is None.
    statistics: str | None = None

    def start(self, sim: Simulator, seed: int) -> Actor:
        choose = self._chooser(sim)

        def act(seen: Floats, t: int) -> Any:
            try:
                chosen = without_tensors(choose())
                vector = np.asarray(flat_action(sim.env, chosen), float).reshape(sim.actions.low.shape)
            except Exception as error:
                raise RewardlintError(f"The policy {self.name} failed:\n{describe(error)}") from None
            inside = np.clip(vector, sim.actions.low, sim.actions.high) if sim.actions.bounded else vector
            if not sim.actions.continuous and not np.array_equal(inside, vector):
                raise RewardlintError(
                    f"The policy {self.name} chose {chosen!r}, outside {sim.env.action_space}."
                )
            return sim.actions.native(inside)

        return act

    def saved_model(self, sim: Simulator) -> SavedModel | None:
        source: Any = self.source
        if not isinstance(source, str):
            is_sb3 = hasattr(source, "get_vec_normalize_env")
            return SavedModel(source.policy, source.get_vec_normalize_env()) if is_sb3 else None
        # SB3's own `save` and `load` add the suffix.
        file = starting_folder() / (source if source.endswith(".zip") else f"{source}.zip")
        if not file.is_file():
            if source.endswith(".zip"):
                raise RewardlintError(f"There is no policy file {source}.")
            return None
        key = (file, file.stat().st_mtime_ns, self.statistics)
        if key not in _loaded:
            _loaded[key] = load_model(file, sim, self.statistics, starting_folder())
        return _loaded[key]

    def _chooser(self, sim: Simulator) -> Callable[[], Any]:
        if model := self.saved_model(sim):
            return model.episode(sim)
        source: Any = load_object(self.source) if isinstance(self.source, str) else self.source
        if hasattr(source, "get_vec_normalize_env"):
            return UserPolicy(self.name, source)._chooser(sim)
        if hasattr(source, "predict"):
            return lambda: source.predict(sim.observation, deterministic=True)[0]
        if (torch := sys.modules.get("torch")) and isinstance(source, torch.nn.Module):
            return _Network(source, sim)
        return lambda: source(sim.observation)


class _Network:
    """A torch module, given the observation as it is, or else as a batch of one on the module's device."""

    def __init__(self, module: Any, sim: Simulator) -> None:
        self._module, self._sim = module.eval(), sim
        self._weight = next((each for each in module.parameters() if each.is_floating_point()), None)
        self._takes_batch = False

    def __call__(self) -> Any:
        with sys.modules["torch"].no_grad():
            chosen = self._output(self._sim.observation)
        space = self._sim.env.action_space
        # A score for each action, as from a Q-network.
        if isinstance(space, spaces.Discrete) and is_tensor(chosen) and chosen.numel() == space.n > 1:
            return int(chosen.argmax()) + space.start
        return chosen

    def _output(self, observation: Any) -> Any:
        if not self._takes_batch:
            try:
                return self._module(observation)
            except Exception:  # A fault of its own is raised again below.
                self._takes_batch = True
        return self._module(self._batch(observation))

    def _batch(self, observation: Any) -> Any:
        if isinstance(observation, dict):
            return {key: self._batch(part) for key, part in observation.items()}
        row = sys.modules["torch"].as_tensor(observation)[None]
        if self._weight is None:
            return row
        return row.to(self._weight if row.is_floating_point() else self._weight.device)


def try_user_policy(lab: Lab, policy: UserPolicy) -> list[Trial]:
    model = policy.saved_model(lab.sim)
    normalised = f", normalised by {model.statistics_file.name}" if model and model.statistics_file else ""
    return lab.trial(policy, policy.name, "user", "user", f"your policy{normalised}")
