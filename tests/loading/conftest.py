import pickle
import textwrap
from functools import partial

import pytest

from rewardlint.envs.layers import layers
from rewardlint.envs.origin import origin_of
from rewardlint.envs.simulator import Simulator
from rewardlint.envs.target import Recipe
from rewardlint.probes.policies import Noise
from rewardlint.runtime.executors import open_executor

CORRIDOR = """
import gymnasium as gym

class Corridor(gym.Env):
    action_space = gym.spaces.Discrete(2)

    def __init__(self, length=6):
        self.length = length
        self.observation_space = gym.spaces.Discrete(length)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at = 0
        return 0, {}

    def step(self, action):
        before, self.at = self.at, max(0, self.at + (1 if action else -1))
        closer = 1.0 if self.at > before else 0.0
        arrived = 5.0 if self.at == self.length - 1 else 0.0
        return self.at, closer + arrived, self.at == self.length - 1, False, {}

    def close(self):
        self.length = None
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Adds a file to a project that holds corridor.py, and is the current folder."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".git").mkdir()

    def add(name, *parts):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("\n".join(map(textwrap.dedent, parts)))

    add("corridor.py", CORRIDOR)
    return add


def _look(recipe):
    """Makes two instances, as any probe does, and plays the same random episode on each."""
    envs = [recipe.make(), recipe.make()]
    episodes = [Simulator(recipe, env).play(Noise(), 3, 30) for env in envs]
    own = layers(envs[0])[-1]
    assert own is not layers(envs[1])[-1]
    pickle.dumps([type(layers(env)[-1]) for env in envs])
    return {
        "layers": [type(layer).__name__ for layer in layers(envs[0])],
        "values": {
            key: value for key, value in vars(own).items() if isinstance(value, int | float | str | None)
        },
        "limit": min(
            filter(None, (vars(each).get("_max_episode_steps") for each in layers(envs[0]))), default=None
        ),
        "actions": repr(envs[0].action_space),
        "origin": origin_of(envs[0]),
        "said": " ".join(origin_of(envs[0]).remarks),
        "episodes": episodes,
        "lacks_flag": getattr(envs[0].unwrapped, "lacks_truncation_flag", False),
    }


@pytest.fixture
def look_at_all(write):
    """What targets load as. They run in one worker, since loading changes the process."""

    def look(*recipes):
        with open_executor(1) as executor:
            return [executor.submit(partial(_look, recipe), 600).result() for recipe in recipes]

    return look


@pytest.fixture
def look(look_at_all):
    return lambda target, **settings: look_at_all(Recipe(target, **settings))[0]
