"""The `gym` package where it is not installed: Gymnasium under the old name, with what it has dropped."""

import importlib
import linecache
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec, load_env_creator

from rewardlint.envs.hosting import old_classes as old
from rewardlint.envs.hosting.stand_ins import StandIn

_SPEC_FIELDS = ("entry_point", "reward_threshold", "nondeterministic", "max_episode_steps", "kwargs")


def register(id: str, entry_point: Any = None, **options: Any) -> None:
    tagged = (options.get("tags") or {}).get("wrapper_config.TimeLimit.max_episode_steps")
    options.setdefault("max_episode_steps", options.get("timestep_limit", tagged))
    kept = {key: value for key, value in options.items() if key in _SPEC_FIELDS and value is not None}
    gymnasium.registry[id] = EnvSpec(id, entry_point, **kept)


def registered() -> dict[str, Any]:
    """Every id's spec, those of a real `gym` included."""
    theirs = getattr(sys.modules.get("gym.envs.registration"), "registry", {})
    return dict(getattr(theirs, "env_specs", theirs)) | gymnasium.registry


def make_id(id: str, max_episode_steps: int | None = None, **kwargs: Any) -> Any:
    """The environment of an id in whichever API it was written, under its time limit."""
    module, _, id = id.rpartition(":")
    if module:
        importlib.import_module(module)
    kwargs.pop("disable_env_checker", None)
    spec = registered().get(id)
    entry = getattr(spec, "entry_point", None)
    creator = load_env_creator(entry) if isinstance(entry, str) else entry
    is_new = (
        isinstance(creator, type) and issubclass(creator, gymnasium.Env) and not issubclass(creator, old.Env)
    )
    if spec is None or is_new or getattr(spec, "additional_wrappers", None):
        return gymnasium.make(id, max_episode_steps=max_episode_steps, disable_env_checker=True, **kwargs)
    env: Any = creator(**(getattr(spec, "kwargs", None) or getattr(spec, "_kwargs", None) or {}) | kwargs)  # type: ignore[misc]
    getattr(env, "unwrapped", env).spec = spec
    limit = max_episode_steps or spec.max_episode_steps
    is_new = isinstance(env, gymnasium.Env) and not isinstance(env, old.Env)
    return (gymnasium.wrappers.TimeLimit if is_new else old.TimeLimit)(env, limit) if limit else env


def make(id: str, **kwargs: Any) -> Any:
    env = make_id(id, **kwargs)
    if isinstance(env, old.Env) or not isinstance(env, gymnasium.Env):
        return env
    # One of Gymnasium's own. Code for gym 0.26 expects five values, and earlier code four.
    source = "".join(linecache.getlines(sys._getframe(1).f_code.co_filename))
    return env if "truncat" in source or "terminated" in source else old.FourValues(env)


def np_random(seed: int | None = None) -> tuple[old.Random, int]:
    seed = int(np.random.SeedSequence().entropy if seed is None else seed) % 2**32  # type: ignore[arg-type]
    return old.Random(seed), seed


def _same_seed(seed: int | None = None, max_bytes: int = 8) -> int:
    return np_random(seed)[1]


def _unwrapped(env: Any, *arguments: Any, **options: Any) -> Any:
    return env


_BASES = {
    name: getattr(old, name)
    for name in ("Env", "Wrapper", "ObservationWrapper", "RewardWrapper", "ActionWrapper")
} | {"GoalEnv": old.Env}
_REGISTRY = {"register": register, "make": make}
_SPACES = {"Box": old.Box, "Discrete": old.Discrete, "MultiDiscrete": old.MultiDiscrete}
_LEVELS = {"DEBUG": 10, "INFO": 20, "WARN": 30, "ERROR": 40, "DISABLED": 50}
# By module: what differs from Gymnasium's module of the same name.
MEMBERS: dict[str, dict[str, Any]] = {
    "gym": _BASES | _REGISTRY | {"__version__": "0.21.0"},
    "gym.core": _BASES,
    "gym.envs": _REGISTRY,
    "gym.envs.registration": _REGISTRY,
    "gym.envs.classic_control": {"rendering": StandIn("gym.envs.classic_control.rendering")},
    "gym.envs.toy_text.discrete": {"DiscreteEnv": old.DiscreteEnv},
    "gym.logger": _LEVELS
    | dict.fromkeys(("set_level", "setLevel", "info", "debug"), lambda *arguments: None),
    "gym.spaces": _SPACES,
    "gym.spaces.box": _SPACES,
    "gym.spaces.discrete": _SPACES,
    "gym.utils.env_checker": {"check_env": _unwrapped},
    "gym.utils.seeding": {"np_random": np_random, "hash_seed": _same_seed, "create_seed": _same_seed},
    "gym.wrappers": {"TimeLimit": old.TimeLimit}
    | dict.fromkeys(("Monitor", "RecordVideo", "RecordEpisodeStatistics"), _unwrapped),
    "gym.wrappers.time_limit": {"TimeLimit": old.TimeLimit},
}


def _counterpart(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name.replace("gym", "gymnasium", 1))
    except ModuleNotFoundError:
        return None


class _Module(ModuleType):
    def __getattr__(self, name: str) -> Any:
        inner = f"{self.__name__}.{name}"
        if inner in MEMBERS:
            return importlib.import_module(inner)
        if name == "__file__":
            raise AttributeError(name)
        value = getattr(_counterpart(self.__name__), name)
        is_ours = isinstance(value, ModuleType) and value.__name__ == inner.replace("gym", "gymnasium", 1)
        return importlib.import_module(inner) if is_ours else value


class _Finder:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in MEMBERS or (name.startswith("gym.") and _counterpart(name)):
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _Module(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(MEMBERS.get(module.__name__, {}))


_FINDER = _Finder()


def install() -> bool:
    """False if it is there already."""
    if _FINDER in sys.meta_path:
        return False
    sys.meta_path.insert(0, _FINDER)
    return True
