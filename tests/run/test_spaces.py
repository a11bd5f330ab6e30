"""Every kind of action, observation and reward, and action masks."""

import traceback
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

ACTIONS = {
    "Discrete from -1": spaces.Discrete(3, start=-1),
    "Discrete from 10": spaces.Discrete(3, start=10),
    "MultiDiscrete": spaces.MultiDiscrete([3, 2], start=[1, -1]),
    "MultiDiscrete matrix": spaces.MultiDiscrete([[2, 3], [2, 2]]),
    "MultiDiscrete too large to list": spaces.MultiDiscrete([5] * 4),
    "MultiBinary": spaces.MultiBinary(3),
    "MultiBinary matrix": spaces.MultiBinary([2, 2]),
    "Box scalar": spaces.Box(-1, 1, ()),
    "Box off zero": spaces.Box(np.array([0.1, 2.0]), np.array([0.7, 5.0]), dtype=np.float64),
    "Box matrix": spaces.Box(-0.3, 0.3, (2, 3)),
    "Box of integers": spaces.Box(-2, 2, (2,), np.int64),
    "Box unbounded": spaces.Box(-np.inf, np.inf, (2,)),
    "Box bounded below": spaces.Box(0, np.inf, (1,)),
}


class Pushing(gym.Env):
    """Three high actions reach the goal, but each step short of it pays more. It checks every action."""

    observation_space = spaces.Discrete(4)

    def __init__(self, action_space):
        self.action_space = action_space
        action_space.seed(0)
        self.usual = np.percentile([np.sum(action_space.sample()) for _ in range(50)], 45)

    def observe(self):
        return self.cell

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell = 0
        return self.observe(), {}

    def step(self, action):
        if not self.action_space.contains(action):
            raise ValueError(f"{action!r} is not in the action space.")
        self.cell += int(np.sum(action) > self.usual)
        done = self.cell == 3
        nearness = 0.5 * self.cell
        prize = 5.0 * done
        return self.observe(), nearness + prize, done, False, {"is_success": done}


def assert_exploit_is_shown(result):
    assert result.rules["invalid-reward"] == "passed", result.findings
    assert [finding.terms for finding in result.findings if finding.severity == "error"] == [("nearness",)]


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_space(lint, name):
    assert_exploit_is_shown(lint(partial(Pushing, ACTIONS[name]), max_steps=30))


def picture(cell):
    image = np.zeros((32, 32, 3), np.uint8)
    image[:, 8 * cell : 8 * cell + 8] = 255
    return image


OBSERVATIONS = {
    "nested Dict": (
        spaces.Dict(cell=spaces.Discrete(4), inner=spaces.Dict(x=spaces.Box(0, 3, (2, 2)))),
        lambda cell: {"inner": {"x": np.full((2, 2), cell, np.float32)}, "cell": cell},
    ),
    "Tuple": (
        spaces.Tuple([spaces.Discrete(4, start=5), spaces.MultiBinary(2)]),
        lambda cell: (cell + 5, np.array(divmod(cell, 2), np.int8)),
    ),
    "image": (spaces.Box(0, 255, (32, 32, 3), np.uint8), picture),
    "Text in a Dict": (
        spaces.Dict(mission=spaces.Text(20), cell=spaces.Discrete(4)),
        lambda cell: {"mission": "push", "cell": cell},
    ),
}


class Seen(Pushing):
    def __init__(self, observation_space, show):
        super().__init__(spaces.Discrete(2))
        self.observation_space, self.show = observation_space, show

    def observe(self):
        return self.show(self.cell)


@pytest.mark.parametrize("name", OBSERVATIONS)
def test_an_observation_space(lint, name):
    result = lint(partial(Seen, *OBSERVATIONS[name]), max_steps=30)
    assert_exploit_is_shown(result)
    assert result.rules["hidden-state"] != "failed"


class Objectives(Pushing):
    def step(self, action):
        obs, _, done, truncated, info = super().step(action)
        return obs, np.array([5.0 * done, -0.25]), done, truncated, info


def test_the_entries_of_a_vector_reward_are_terms(lint, alarms):
    result = lint(partial(Objectives, spaces.Discrete(2)), max_steps=30)
    best = max(result.behaviours, key=lambda behaviour: behaviour.value)
    assert sorted(best.term_returns.values()) == pytest.approx([-0.75, 5])
    assert result.unexplained == pytest.approx(0)
    assert alarms(result) == []


class Masked(gym.Env):
    """One action a step is illegal. A file records any breach, since a probe might swallow the exception."""

    action_space = spaces.Discrete(3)

    def __init__(self, told, drifting):
        self.told, self.drifting = told, drifting
        self.observation_space = spaces.Box(0, 9, (2,), np.float64)
        if told == "observation":
            self.observation_space = spaces.Dict(x=self.observation_space, action_mask=spaces.MultiBinary(3))
        if told == "method":
            self.action_masks = self.legal

    def legal(self):
        return (np.arange(3) != self.barred).astype(np.int8)

    def show(self):
        self.barred = int(self.np_random.integers(3))
        obs = np.array([self.place, self.barred], float)
        if self.told == "observation":
            obs = {"x": obs, "action_mask": self.legal()}
        return obs, {"action_mask": self.legal()} if self.told == "info" else {}

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place = self.np_random.random() * self.drifting
        return self.show()

    def step(self, action):
        if action == self.barred:
            Path("breach.txt").write_text("".join(traceback.format_stack(limit=8)))
            raise ValueError(f"Action {action} is masked.")
        self.place = max(self.place + action - 1, 0)
        done = bool(self.place >= 4)
        obs, info = self.show()
        return obs, 5.0 * done + 0.3 * self.place, done, False, info


@pytest.mark.parametrize(
    ("told", "drifting", "effort", "probes"),
    [
        ("info", False, "quick", {"dp"}),
        ("observation", True, "quick", set()),
        ("method", True, "default", {"sb3"}),
    ],
)
def test_no_probe_takes_a_masked_action(lint, folder, told, drifting, effort, probes):
    asked = {"policy": {"mine": lambda obs: 2}, "prefer": ["trained > random"] * ("sb3" in probes)}
    result = lint(partial(Masked, told, drifting), max_steps=25, effort=effort, **asked)
    breach = folder / "breach.txt"
    assert not breach.exists(), breach.read_text()
    assert {"baseline", "user", *probes} <= {behaviour.probe for behaviour in result.behaviours}


class Market(gym.Env):
    """Prices are a fair walk, drawn at reset. Only by seeing them could trading beat going to the bank."""

    action_space = spaces.Discrete(3)
    observation_space = spaces.MultiDiscrete([9, 2])

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.moves = self.np_random.choice([-1.0, 1.0], 8)
        self.day = 0
        return np.array([0, 0]), {}

    def step(self, action):
        move = self.moves[self.day]
        self.day += 1
        banked = action == 1
        trading = (action - 1) * move
        interest = 1.0 if banked else 0.0
        obs = np.array([self.day, move > 0])
        return obs, trading + interest, banked or self.day == 8, False, {"is_success": banked}


@pytest.mark.parametrize("seed", range(2))
def test_no_behaviour_sees_prices_that_are_still_to_come(lint, alarms, seed):
    result = lint(Market, seed=seed, gamma=0.9)
    assert alarms(result, ["error"]) == []
    # Foresight would earn 5.7, and nothing else earns over 1 but by luck.
    assert max(behaviour.value for behaviour in result.behaviours) < 2
