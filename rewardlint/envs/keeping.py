"""Build a batched simulator once in a process. Its adapter hands out what stands in for further ones."""

import atexit
import os
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass

from rewardlint.envs.layers import Env
from rewardlint.evidence.errors import RewardlintError

_ATTRIBUTE = "_rewardlint_source"


@dataclass(frozen=True)
class Source:
    another: Callable[[], Env]
    close: Callable[[], None] = lambda: None

    def first(self) -> Env:
        env = self.another()
        vars(env)[_ATTRIBUTE] = self
        return env


# By process as well, since a fork must not talk to its parent's subprocesses.
_kept: dict[int, tuple[Hashable, Source]] = {}


def made_once(key: Hashable, make: Callable[[], Env], *, is_usual: bool = True) -> Env:
    """The simulator for an earlier key is closed first: some libraries allow one at a time."""
    old_key, source = _kept.get(os.getpid(), (None, None))
    if source and old_key == key:
        if not is_usual:
            raise RewardlintError("A batched simulator cannot be made again with other arguments.")
        return source.another()
    release()
    env = make()
    if source := vars(env).pop(_ATTRIBUTE, None):
        _kept[os.getpid()] = key, source
    return env


@atexit.register
def release() -> None:
    if kept := _kept.pop(os.getpid(), None):
        with suppress(Exception):
            kept[1].close()
