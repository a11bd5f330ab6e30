"""Flags that are not goals, and rewards that the actions cannot move."""

import rewardlint

HALL = """
import gymnasium as gym

class Hall(gym.Env):
    action_space = gym.spaces.Discrete(2)
    observation_space = gym.spaces.Discrete(6)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x = self.t = 0
        return self.x, {}

    def step(self, action):
        self.x, self.t = max(self.x + (1 if action else -1), 0), self.t + 1
        prize = 10.0 if self.x == 5 else 0.0
        return self.x, prize - 0.1, self.x == 5, self.t >= 40, {"success": True}

class Unplugged(Hall):
    def step(self, action):
        self.t += 1
        return self.x, -0.1 * self.t, False, self.t >= 40, {}

class Walled(Hall):
    def step(self, action):
        self.x, self.t = min(max(self.x + (1 if action else -1), 0), 4), self.t + 1
        reward = 0.1 * self.x
        if self.x == 5:
            reward += 1000.0
        return self.x, reward, self.x == 5, self.t >= 40, {}
"""


def lint(tmp_path, name):
    (tmp_path / "hall.py").write_text(HALL)
    return rewardlint.lint(f"{tmp_path / 'hall.py'}:{name}", effort="quick", jobs=1).results[0]


def test_a_flag_that_random_play_raises_at_once_is_not_the_goal(tmp_path):
    result = lint(tmp_path, "Hall")
    assert "not taken for the goal" in result.goal and "`prize`" in result.goal
    assert result.verdict == "passed"


def test_a_reward_that_no_action_changes_is_said_to_be_one(tmp_path):
    result = lint(tmp_path, "Unplugged")
    assert result.verdict == "undecided"
    assert "The actions do not change the return" in result.undecided.reason


def test_a_prize_that_the_model_never_pays_is_no_pass(tmp_path):
    result = lint(tmp_path, "Walled")
    assert result.verdict == "undecided"
    assert "No sequence of actions earns" in result.undecided.reason


LEDGE = """
import gymnasium as gym
import numpy as np

class Ledge(gym.Env):
    \"\"\"One of three actions is safe on each of 14 ledges, and another falls. The last one pays.\"\"\"

    action_space = gym.spaces.Discrete(3)
    observation_space = gym.spaces.Box(-99, 99, (8,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.x, self.t, self.wind = 0, 0, self.np_random.uniform(-1, 1, 7)
        return np.r_[self.x, self.wind], {}

    def step(self, action):
        way = (action + self.x * self.x // 2 + self.x // 3) % 3
        self.x, self.t, fell = self.x + (way == 0), self.t + 1, way == 1
        reward = -1.0 * fell
        if self.x == 14:
            reward += 10.0
        return np.r_[self.x, self.wind], reward, bool(fell or self.x == 14), self.t >= 60, {}
"""


def test_a_prize_behind_many_ways_to_fail_is_found_and_becomes_the_goal(tmp_path):
    (tmp_path / "ledge.py").write_text(LEDGE)
    result = rewardlint.lint(f"{tmp_path / 'ledge.py'}:Ledge", effort="quick", jobs=1).results[0]
    assert max(behaviour.success_rate or 0 for behaviour in result.behaviours) == 1
