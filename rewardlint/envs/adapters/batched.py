"""Simulators with a row for each instance: Gymnasium's and SB3's vectors, and torch environments."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import gymnasium as gym

from rewardlint.envs.adapters.functional import is_functional
from rewardlint.envs.keeping import Source
from rewardlint.evidence.errors import RewardlintError

# Wrappers that only watch, or rescale by running statistics. An audit looks beneath them.
TRANSPARENT = frozenset(
    {
        "VecMonitor", "VecNormalize", "VecCheckNan", "VecVideoRecorder", "VecTransposeImage",
        "RecordEpisodeStatistics", "RecordVideo", "HumanRendering", "DictInfoToList",
        "NormalizeObservation", "NormalizeReward", "NumpyToTorch", "ArrayConversion",
    }
)  # fmt: skip


def adapt(thing: Any) -> Any:
    if not is_batched(thing):
        return None
    from rewardlint.envs.batch.arrayed import ArrayBatch
    from rewardlint.envs.batch.instance import Instance, presented
    from rewardlint.envs.batch.members import MemberBatch, has_members
    from rewardlint.envs.batch.outcomes import wrappers_of

    vector = next(layer for layer in wrappers_of(thing) if not _is_transparent(layer))
    if not has_members(vector):
        return presented(ArrayBatch(vector))
    make = _member_maker(vector) if len(wrappers_of(vector)) == 1 else None
    batch = MemberBatch(vector)
    if not (make and batch.seeds_apart):
        return presented(batch) if batch.is_always_used else Instance(batch)
    # Such a vector steps no faster than its members, and one member alone can be saved and planned on.
    batch.close()
    return Source(make).first()


def is_batched(thing: Any) -> bool:
    base = getattr(thing, "unwrapped", thing)
    if not (hasattr(base, "num_envs") and hasattr(thing, "step")) or is_functional(thing):
        return False
    signs = ["single_action_space", "env_method"]
    # An ordinary environment may say that it is one of several.
    if not isinstance(base, gym.Env) or getattr(base, "is_vector_env", False) or _holds_tensor_rows(base):
        signs += ["num_actions", "device"]
    return any(hasattr(layer, sign) for layer in (thing, base) for sign in signs)


def _holds_tensor_rows(env: Any) -> bool:
    held = [value for value in vars(env).values() if type(value).__module__ == "torch"]
    return env.num_envs > 1 and any(getattr(value, "shape", ())[:1] == (env.num_envs,) for value in held)


def _is_transparent(layer: Any) -> bool:
    kind = type(layer)
    return kind.__name__ in TRANSPARENT and kind.__module__.startswith(("gymnasium.", "stable_baselines3."))


def _member_maker(vector: Any) -> Callable[[], Any] | None:
    from rewardlint.envs.batch.members import on_members

    if hasattr(vector, "env_fns"):
        return vector.env_fns[0]  # type: ignore[no-any-return]
    return on_members(vector, _copies, first_only=True)[0]  # type: ignore[no-any-return]


def _copies(env: Any) -> Callable[[], Any] | None:
    from rewardlint.envs.copies import Copies

    with suppress(RewardlintError):
        return Copies(env, type(env).__name__)
    return None
