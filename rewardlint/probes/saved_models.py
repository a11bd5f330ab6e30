"""A model saved by Stable-Baselines3 or sb3-contrib, fed observations as it was in training."""

import inspect
import json
import pickle
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from rewardlint.envs.conventions import converted
from rewardlint.envs.observations import Undeclared
from rewardlint.envs.simulator import Simulator
from rewardlint.envs.tensors import without_tensors
from rewardlint.envs.tracebacks import one_line
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.policies import Noise

# What --vec-normalize takes for a model that was fed raw observations.
RAW = "none"
# Saved with the model, of no use to its policy, and often not loadable under another Python.
_UNUSED = (
    "learning_rate",
    "lr_schedule",
    "clip_range",
    "clip_range_vf",
    "exploration_schedule",
    "action_noise",
)
# A trained policy may move this many times as far in a step as random actions do.
FASTER_THAN_RANDOM = 3
RANDOM_EPISODES, RANDOM_STEPS = 10, 50


@dataclass(frozen=True)
class SavedModel:
    policy: Any
    # A VecNormalize, and the file that it came from.
    statistics: Any = None
    statistics_file: Path | None = None

    def episode(self, sim: Simulator) -> Callable[[], Any]:
        """A function that gives the action for the simulator's latest observation. It has a memory."""
        wanted = self.policy.observation_space
        takes_masks = "action_masks" in inspect.signature(self.policy.predict).parameters
        frames: deque[Any] = deque(maxlen=_stack_size(sim.env.observation_space, wanted) or 1)
        inside = self.statistics and _shapes(self.statistics.observation_space) == _shapes(
            sim.env.observation_space
        )
        state = None

        def act() -> Any:
            nonlocal state
            seen = _arrays(without_tensors(sim.observation))
            frames.append(self.statistics.normalize_obs(seen) if inside else seen)
            seen = _stacked(frames, sim.env.observation_space)
            seen = self.statistics.normalize_obs(seen) if self.statistics and not inside else seen
            masks = {"action_masks": sim.mask} if takes_masks else {}
            action, state = self.policy.predict(seen, state, np.array([state is None]), True, **masks)
            return action

        return act


def load_model(file: Path, sim: Simulator, statistics: str | None, start: Path) -> SavedModel:
    """Only its policy is built, so no algorithm, replay buffer or environment is needed."""
    data, policy = _read(file)
    if _stack_size(sim.env.observation_space, policy.observation_space) is None:
        raise RewardlintError(
            f"{file.name} was trained on observations in {policy.observation_space}, but this "
            f"environment gives {sim.env.observation_space}. Lint the training script, or a function "
            "that adds the same wrappers."
        )
    if statistics is not None:
        given = None if statistics.lower() == RAW else start / statistics
        found = given and _statistics(given)
        if found and not _fit(found, sim, policy):
            raise RewardlintError(
                f"{statistics} is for observations in {found.observation_space}, not these."
            )
        return SavedModel(policy, found, given)
    normalised = _was_normalised(data, sim)
    if normalised is False:
        return SavedModel(policy)
    beside = {path: each for path in _statistics_near(file) if _fit(each := _statistics(path), sim, policy)}
    chosen = _belonging(beside, file, data)
    if len(chosen) == 1:
        return SavedModel(policy, beside[chosen[0]], chosen[0])
    if not chosen and normalised is None:
        return SavedModel(policy)
    problem = (
        f"several files could hold them ({', '.join(p.name for p in chosen)})"
        if chosen
        else "none lie beside it"
    )
    raise RewardlintError(
        f"{file.name} needs the statistics of the VecNormalize that it was trained under, and {problem}. "
        f"Give the file that `env.save()` wrote with --vec-normalize FILE, or --vec-normalize {RAW} if its "
        "observations were not normalised."
    )


def _read(file: Path) -> tuple[dict[str, Any], Any]:
    try:
        with zipfile.ZipFile(file) as archive:
            module = json.loads(archive.read("data"))["policy_class"]["__module__"]
        if module.startswith("sb3_contrib"):
            _require_contrib(file)
        from stable_baselines3.common.save_util import load_from_zip_file

        data, weights, _ = load_from_zip_file(file, custom_objects=dict.fromkeys(_UNUSED), device="cpu")
        assert data
        kind, options = data["policy_class"], dict(data["policy_kwargs"])
        options.pop("device", None)
        if isinstance(layers := options.get("net_arch"), list) and layers and isinstance(layers[0], dict):
            options["net_arch"] = layers[0]
        if "ars" not in module.split("."):  # ARS has no optimiser.
            options["lr_schedule"] = lambda progress: 0.0
        if data.get("use_sde"):
            options["use_sde"] = True
        policy = kind(converted(data["observation_space"]), converted(data["action_space"]), **options)
        policy.load_state_dict(weights["policy"])
        return data, policy
    except RewardlintError:
        raise
    except Exception as error:
        raise RewardlintError(
            f"{file.name} cannot be loaded as a Stable-Baselines3 model ({one_line(error):.300}). "
            "Load it in a function from observation to action, and pass that as module:function."
        ) from None


def _require_contrib(file: Path) -> None:
    try:
        import sb3_contrib  # noqa: F401
    except ModuleNotFoundError:
        raise RewardlintError(
            f"{file.name} needs sb3-contrib: pip install 'rewardlint-gym[contrib]'"
        ) from None


def _was_normalised(data: dict[str, Any], sim: Simulator) -> bool | None:
    """None for a model that has never been stepped."""
    fed, original = data.get("_last_obs"), data.get("_last_original_obs")
    if fed is None or original is None:
        return None if fed is None else False
    if "buffer_size" not in data:
        return True
    # Off-policy algorithms keep `_last_original_obs` either way. Without VecNormalize it is one step older.
    fed, original = _rows(fed), _rows(original)
    if np.array_equal(fed, original) or np.array_equal(fed, np.rint(fed)):
        return False
    episodes = [sim.play(Noise(hold=8), seed, RANDOM_STEPS).observations for seed in range(RANDOM_EPISODES)]
    starts, width = np.array([each[0] for each in episodes]), episodes[0].shape[1]
    if fed.shape[1] % width or not sim.flattener.whole:
        return None
    fed, original = fed[:, -width:], original[:, -width:]
    jump = np.max([np.abs(np.diff(each, axis=0)).max(axis=0, initial=0) for each in episodes], axis=0)
    spread = np.ptp(starts, axis=0)
    follows = np.abs(fed - original) <= FASTER_THAN_RANDOM * jump + 1e-6
    begins = np.abs(fed - starts.mean(axis=0)) <= 2 * spread + 1e-6
    return bool(np.maximum(follows.mean(axis=1), begins.mean(axis=1)).mean() <= 0.75)


def _rows(batch: Any) -> Any:
    parts = batch.values() if isinstance(batch, dict) else [batch]
    return np.hstack([np.reshape(part, (len(part), -1)).astype(float) for part in parts])


def _statistics_near(file: Path) -> Iterator[Path]:
    """Beside it, in a folder beside it (as RL Zoo saves them), or one folder up."""
    folder = file.parent
    for path in (*folder.glob("*"), *folder.glob("*/*.pkl"), *folder.parent.glob("*.pkl")):
        if path.is_file() and path.suffix != ".zip":
            with path.open("rb") as stream:
                head = stream.read(128)
            if head.startswith(pickle.PROTO) and b"VecNormalize" in head:
                yield path


def _statistics(path: Path) -> Any:
    try:
        found = pickle.loads(path.read_bytes())
    except Exception as error:
        raise RewardlintError(f"{path} cannot be read as a saved VecNormalize ({one_line(error)}).") from None
    if not hasattr(type(found), "normalize_obs"):
        raise RewardlintError(f"{path} holds a {type(found).__name__}, not a VecNormalize.")
    return found


def _fit(statistics: Any, sim: Simulator, policy: Any) -> bool:
    return _shapes(statistics.observation_space) in map(
        _shapes, (sim.env.observation_space, policy.observation_space)
    )


def _belonging(beside: dict[Path, Any], file: Path, data: dict[str, Any]) -> list[Path]:
    """The files that best match the model: saved at the same moment, named after it, or nearest."""

    def saved_together(path: Path) -> bool:
        last, fed = getattr(beside[path], "old_obs", ()), data.get("_last_obs")
        if fed is None or not len(last):
            return False
        ours = _rows(beside[path].normalize_obs(last))
        return (
            bool(np.allclose(ours, _rows(fed)[:, -ours.shape[1] :], atol=1e-5))
            if len(ours) == len(_rows(fed))
            else False
        )

    numbers = re.findall(r"\d+", file.stem)
    tests: tuple[Callable[[Path], Any], ...] = (
        saved_together,
        lambda path: file.stem in path.stem or file.stem == path.parent.name,
        lambda path: re.findall(r"\d+", path.stem) == numbers,
        lambda path: path.parent == file.parent,
    )
    # Another model's folder holds that model's statistics.
    chosen = [
        p for p in beside if p.parent == file.parent or saved_together(p) or not any(p.parent.glob("*.zip"))
    ]
    for test in tests:
        chosen = list(filter(test, chosen)) or chosen
    return chosen


def _shapes(space: Any) -> Any:
    parts = getattr(space, "spaces", None)
    return {key: _shapes(part) for key, part in parts.items()} if isinstance(parts, dict) else space.shape


def _stack_size(given: Any, wanted: Any) -> int | None:
    """How many observations VecFrameStack joined; None if no number of them fits."""
    if isinstance(wanted, spaces.Dict):
        if not isinstance(given, spaces.Dict) or set(given) != set(wanted):
            return None
        sizes = {_stack_size(given[key], wanted[key]) for key in wanted}
        return sizes.pop() if len(sizes) == 1 else None
    if given.shape is None:
        return 1 if isinstance(given, Undeclared) else None
    ours, theirs = given.shape or (1,), wanted.shape or (1,)
    size, left = divmod(int(np.prod(theirs)), int(np.prod(ours)))
    return size if size and not left and len(ours) == len(theirs) else None


def _arrays(observation: Any) -> Any:
    if isinstance(observation, dict):
        return {key: np.array(value) for key, value in observation.items()}
    return np.array(observation)


def _stacked(frames: Any, space: Any) -> Any:
    """As VecFrameStack does it: zeros before the episode's start, joined along the channels."""
    from stable_baselines3.common.vec_env.stacked_observations import StackedObservations

    if frames.maxlen == 1:
        return frames[0]
    if isinstance(space, spaces.Dict):
        return {
            key: _stacked(deque((each[key] for each in frames), frames.maxlen), space[key]) for key in space
        }
    axis = StackedObservations.compute_stacking(frames.maxlen, space)[3]
    return np.concatenate([np.zeros_like(frames[0])] * (frames.maxlen - len(frames)) + list(frames), axis)
