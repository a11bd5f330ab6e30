"""Hold every generator that an environment may draw from, since many ignore the seed of `reset`."""

import random
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from types import FunctionType, MethodType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.target import Env, layers
from rewardlint.envs.tensors import TorchDraws, is_torch_generator

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# Generators are looked for among this many objects, nearest first, and this many entries of a container.
MOST_OBJECTS = 2000
MOST_ENTRIES = 64

_LEAVES = (int, float, str, bytes, type(None), np.generic, np.ndarray, FunctionType, MethodType, ModuleType)
# Large objects of these packages hold no generator that a step draws from.
_OPAQUE = {"builtins", "logging", "matplotlib", "numpy", "pandas", "rewardlint", "torch"}


def is_generator(value: Any) -> bool:
    return isinstance(value, GENERATORS) or is_torch_generator(value)


def pin_entropy() -> None:
    """Make what a constructor draws, and NumPy generators that nobody seeds, the same in every process."""
    random.seed(0)
    np.random.seed(0)
    np.random.bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]


@dataclass(frozen=True)
class Place:
    """Where a generator is kept. It is looked up anew each time: a reset or a snapshot may replace it."""

    root: Any
    keys: tuple[Any, ...]

    @property
    def name(self) -> str:
        return ".".join(map(str, self.keys))

    def get(self) -> Any:
        value = self.root
        try:
            for key in self.keys:
                value = value[key] if isinstance(value, dict | list | tuple) else getattr(value, key)
        except (LookupError, AttributeError, TypeError):
            return None
        return value


class Randomness:
    def __init__(self, env: Env) -> None:
        self.env = env
        self.base = env.unwrapped
        self.ignores_seed = True
        self._find_own()
        self._was_reset = False

    def before_reset(self, seed: int) -> None:
        self._seed_others(seed)
        if self.ignores_seed:
            self.base.np_random = np.random.default_rng(seed)

    def after_reset(self, seed: int) -> None:
        self.ignores_seed = getattr(self.base, "_np_random_seed", None) != seed
        if not self._was_reset:  # Helpers are often made in `reset`.
            self._was_reset = True
            self._find_own()

    def reseed(self, seed: int) -> None:
        """Change the draws to come, in mid-episode."""
        self._seed_others(seed)
        seed_generator(self.base.np_random, seed)

    def fingerprint(self) -> list[Any]:
        """It changes whenever anything is drawn."""
        return list(map(_position, self._generators()))

    def positions(self) -> list[tuple[Any, Any]]:
        """Each generator, and what `rewind` needs to make it repeat its coming draws."""
        return [(generator, _get_state(generator)) for generator in self._generators()]

    def rewind(self, positions: list[tuple[Any, Any]]) -> None:
        for generator, state in positions:
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = state
            elif state is not None:
                (getattr(generator, "set_state", None) or generator.setstate)(state)

    def _generators(self) -> list[Any]:
        return [np.random, random, self.base.np_random, *(place.get() for place in self.own)]

    def _find_own(self) -> None:
        self.own = list(_places(self.env))
        # Each gets a stream of its own, or one's draws would give away another's.
        self._salts = [zlib.crc32(place.name.encode()) for place in self.own]

    def _seed_others(self, seed: int) -> None:
        random.seed(seed)
        seed %= 2**32  # Minari draws seeds of 64 bits, which RandomState refuses.
        np.random.seed(seed)
        for place, salt in zip(self.own, self._salts, strict=True):
            seed_generator(place.get(), seed ^ salt)


def _places(env: Env) -> Iterator[Place]:
    """The generators of the environment's layers and helpers, and of their classes and modules."""
    chain = layers(env)
    queue = deque((layer, Place(layer, ())) for layer in reversed(chain))
    seen = set(map(id, chain))
    while queue and len(seen) < MOST_OBJECTS:
        holder, place = queue.popleft()
        if isinstance(holder, gym.Space) and place.root is chain[-1] and _samples(place.root):
            holder.np_random  # noqa: B018  It is made on first use.
        for key, value in _entries(holder):
            if is_generator(value):
                if not (holder is env.unwrapped and key == "_np_random"):
                    yield Place(place.root, (*place.keys, key))
            elif not isinstance(value, _LEAVES) and id(value) not in seen:
                seen.add(id(value))
                queue.append((value, Place(place.root, (*place.keys, key))))
        for kind in type(holder).__mro__:
            for home in (kind, sys.modules.get(getattr(kind, "__module__", ""))):
                if home is not None and id(home) not in seen and _package(kind) not in _OPAQUE:
                    seen.add(id(home))
                    yield from _shared(home)


def _entries(holder: Any) -> list[tuple[Any, Any]]:
    if isinstance(holder, dict):
        return list(holder.items()) if len(holder) <= MOST_ENTRIES else []
    if isinstance(holder, list | tuple):
        return list(enumerate(holder[:MOST_ENTRIES]))
    return [] if _package(type(holder)) in _OPAQUE else list(getattr(holder, "__dict__", {}).items())


def _shared(home: Any) -> Iterator[Place]:
    """The generators that a class or a module keeps for all instances."""
    for key, value in list(vars(home).items()):
        if is_generator(value):
            yield Place(home, (key,))
        elif isinstance(value, ModuleType) and value.__name__ == "torch":
            yield Place({"default_generator": TorchDraws()}, ("default_generator",))


def _samples(env: Any) -> bool:
    """Whether its code may draw from a space, which has a generator of its own."""
    members = (member for kind in type(env).__mro__ for member in vars(kind).values())
    return any(isinstance(each, FunctionType) and "sample" in each.__code__.co_names for each in members)


def _package(kind: type) -> str:
    return str(getattr(kind, "__module__", "builtins")).partition(".")[0]


def seed_generator(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = _state(type(generator.bit_generator), seed)
    elif isinstance(generator, GENERATORS):
        generator.seed(seed)  # type: ignore[union-attr]
    elif hasattr(generator, "manual_seed"):
        generator.manual_seed(seed)


@lru_cache(maxsize=256)
def _state(kind: Any, seed: int) -> Any:
    """Cached, since a planner tries many plans on the same draws."""
    return kind(seed).state


def _get_state(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    read = getattr(generator, "get_state", None) or getattr(generator, "getstate", None)
    return read() if read and not isinstance(generator, random.SystemRandom) else None


def _position(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return str(generator.bit_generator.state)
    if generator is np.random or isinstance(generator, np.random.RandomState):
        _, words, *rest = generator.get_state()
        return words[0], *rest
    if generator is random or (
        isinstance(generator, random.Random) and type(generator) is not random.SystemRandom
    ):
        return hash(generator.getstate())
    if isinstance(generator, TorchDraws):
        return hash(tuple(state.numpy().tobytes() for state in generator.get_state()))
    return hash(generator.get_state().numpy().tobytes()) if is_torch_generator(generator) else None
