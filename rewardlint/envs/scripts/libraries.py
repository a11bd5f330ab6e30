"""Changes to training libraries that last only while a script runs."""

import functools
import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import gymnasium as gym

from rewardlint.envs.adapters import adapted
from rewardlint.envs.hosting.hooks import after_import

_running: list[bool] = []


@contextmanager
def one_environment() -> Iterator[None]:
    """Vector environments build one instance, in this process. Checkers, which would step it, do nothing."""
    _install()
    with ExitStack() as stack:
        for owner, name, change in (
            (os, "mkdir", _mkdir_again),
            (multiprocessing, "set_start_method", _skip),
        ):
            stack.callback(setattr, owner, name, original := getattr(owner, name))
            setattr(owner, name, functools.partial(change, original))
        _running.append(True)
        stack.callback(_running.pop)
        yield


def _while_running(owner: Any, name: str, change: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @functools.wraps(original)
    def either(*arguments: Any, **options: Any) -> Any:
        return change(original, *arguments, **options) if _running else original(*arguments, **options)

    setattr(owner, name, either)


@functools.cache
def _install() -> None:
    def change(module: str, kind: str | None, name: str, to: Callable[..., Any]) -> None:
        after_import(module, lambda found: _while_running(getattr(found, kind) if kind else found, name, to))

    sb3 = "stable_baselines3.common"
    for module in (f"{sb3}.env_checker", "gymnasium.utils.env_checker", "gym.utils.env_checker"):
        change(module, None, "check_env", _skip)
    change(f"{sb3}.vec_env.dummy_vec_env", "DummyVecEnv", "__init__", _dummy)
    change(f"{sb3}.vec_env.subproc_vec_env", "SubprocVecEnv", "__init__", _subprocesses)
    change(f"{sb3}.env_util", None, "_patch_env", lambda original, env: original(adapted(env)))
    change(f"{sb3}.monitor", "Monitor", "__init__", _monitor)
    change("gymnasium.vector", "SyncVectorEnv", "__init__", _synchronous)
    change("gymnasium.vector", "AsyncVectorEnv", "__init__", _asynchronous)
    for owner, name in ((gym.wrappers, "RecordVideo"), (gym.wrappers, "HumanRendering")):
        _while_running(getattr(owner, name), "__init__", _pass_through)


def _skip(original: Any, *arguments: Any, **options: Any) -> None:
    pass


def _mkdir_again(mkdir: Any, path: Any, *arguments: Any, **options: Any) -> None:
    """The script runs once for each instance, and may not expect its log folder to be there."""
    if not os.path.isdir(path):  # noqa: PTH112  It may be bytes.
        mkdir(path, *arguments, **options)


def _dummy(original: Any, vector: Any, env_fns: Any) -> None:
    original(vector, [lambda: adapted(env_fns[0]())])


def _subprocesses(original: Any, vector: Any, env_fns: Any, start_method: Any = None) -> None:
    from stable_baselines3.common.vec_env import DummyVecEnv

    vector.__class__ = DummyVecEnv
    vector.__init__(env_fns)


def _monitor(original: Any, monitor: Any, env: Any, *arguments: Any, **options: Any) -> None:
    original(monitor, adapted(env))
    # Scripts for SB3 1.x call `seed` on it.
    monitor.seed = lambda seed=None: None


def _synchronous(original: Any, vector: Any, env_fns: Any, *arguments: Any, **options: Any) -> None:
    # The script's arrays are shaped for as many as it asked for.
    makers = list(env_fns)
    env = adapted(makers[0]())
    original(vector, [lambda: env] * len(makers))


def _asynchronous(original: Any, vector: Any, env_fns: Any, *arguments: Any, **options: Any) -> None:
    vector.__class__ = gym.vector.SyncVectorEnv
    vector.__init__(env_fns)


def _pass_through(original: Any, wrapper: Any, env: Any, *arguments: Any, **options: Any) -> None:
    wrapper.__class__ = gym.Wrapper
    wrapper.__init__(env)
