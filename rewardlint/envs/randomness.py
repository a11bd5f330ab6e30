"""Hold every generator that an environment may draw from, since many ignore the seed of `reset`."""

import random
from typing import Any

import numpy as np

from rewardlint.envs.target import Env, layers

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def pin_entropy() -> None:
    """Make what a constructor draws, and NumPy generators that nobody seeds, the same in every process."""
    random.seed(0)
    np.random.seed(0)
    np.random.bit_generator.randbits = random.getrandbits  # type: ignore[attr-defined]


class Randomness:
    def __init__(self, env: Env) -> None:
        self.env = env
        self.layers = layers(env)
        self.own = [
            (layer, name)
            for layer in self.layers
            for name, value in vars(layer).items()
            if isinstance(value, GENERATORS) and name != "_np_random"
        ]
        self.ignores_seed = True

    def before_reset(self, seed: int) -> None:
        self._seed_others(seed)
        if self.ignores_seed:
            self.env.unwrapped.np_random = np.random.default_rng(seed)

    def after_reset(self, seed: int) -> None:
        self.ignores_seed = getattr(self.env.unwrapped, "_np_random_seed", None) != seed

    def reseed(self, seed: int) -> None:
        """Change the draws to come, in mid-episode."""
        self._seed_others(seed)
        _seed(self.env.unwrapped.np_random, seed)

    def fingerprint(self) -> list[Any]:
        """It changes whenever anything is drawn."""
        generators = [self.env.unwrapped.np_random, *(getattr(layer, name) for layer, name in self.own)]
        return [np.random.get_state()[2:], hash(random.getstate()), *map(_position, generators)]  # type: ignore[index]

    def _seed_others(self, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        for layer, name in self.own:
            _seed(getattr(layer, name), seed)


def _seed(generator: Any, seed: int) -> None:
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    else:
        generator.seed(seed)


def _position(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return str(generator.bit_generator.state)
    return hash(generator.getstate()) if isinstance(generator, random.Random) else generator.get_state()[2:]
