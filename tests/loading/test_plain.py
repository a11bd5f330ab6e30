"""Older and plainer environments, with no glue."""

import numpy as np
import pytest

import rewardlint
from rewardlint.envs.target import Recipe

OLD = """
    import gym
    import numpy as np
    from gym import error, spaces, utils
    from gym.envs.classic_control import rendering
    from gym.envs.registration import register
    from gym.utils import seeding

    class Drift(gym.Env):
        metadata = {"render.modes": ["human"]}

        def __init__(self):
            self.action_space = spaces.Discrete(2)
            self.observation_space = spaces.Box(-np.Inf, np.Inf, (7,), np.int)
            self.seed()

        def seed(self, seed=None):
            self.np_random, seed = seeding.np_random(seed)

        def reset(self):
            self.t = 0
            return [0, 0]

        def step(self, action):
            assert isinstance(action, int)
            self.t += 1
            done = self.t == 20
            return [self.t, self.np_random.randint(99)], np.float(action), done, {"TimeLimit.truncated": done}

    class Halved(gym.Wrapper):
        def step(self, action):
            obs, reward, done, info = self.env.step(action)
            return obs, reward / 2, done, info

    register("Drift-v0", entry_point="old:Drift", timestep_limit=9)

    def halved():
        return Halved(gym.make("Drift-v0"))

    def halved_cart():
        return Halved(gym.make("CartPole-v1"))
"""


@pytest.mark.parametrize(
    ("target", "length", "pay"), [("Drift", 9, 1), ("Drift-v0", 9, 1), ("halved", 9, 0.5)]
)
def test_the_old_gym_api(write, look, target, length, pay):
    write("old.py", OLD)
    seen = look(f"old:{target}")
    first, second = seen["episodes"]
    assert (len(first), first.ending, first.rewards.max(), seen["lacks_flag"]) == (
        length,
        "truncated",
        pay,
        True,
    )
    assert np.array_equal(first.observations, second.observations)
    assert first.observations.shape == (length + 1, 2)


def test_the_old_flag_for_a_time_limit_is_read(write, look):
    write("old.py", OLD)
    episode = look("old:Drift", max_steps=25)["episodes"][0]
    assert (len(episode), episode.ending) == (20, "truncated")


def test_an_old_wrapper_around_one_of_gymnasiums_own(write, look):
    write("old.py", OLD.replace('{"TimeLimit.truncated": done}', "{}"))
    episode = look("old:halved_cart")["episodes"][0]
    assert (set(episode.rewards), episode.ending) == ({0.5}, "terminated")


UNDECLARED = [
    ("n_actions = 3", "reward = action", {0, 1, 2}),
    ("action_space = ['u', 'd']", "reward = 7 if action == 0 else 8", {7, 8}),
    ("actions = ['u', 'd']", "reward = 7 if action == 'u' else 8", {7, 8}),
    ("actions = [-1, 0, 1]", "reward = action", {-1, 0, 1}),
    ("moves = {'a': 4, 'b': 5}", "reward = self.moves[action]", {4, 5}),
    ("pass", "reward = 0\nif action == 1: reward = 1\nelif action == 2: reward = 2", {0, 1, 2}),
    ("pass", "if action == 0: reward = 5\nelif action == 1: reward = 6\nelse: reward = 7", {5, 6, 7}),
    ("steps = [4, 5]; actions = steps", "reward = self.actions[action]", {4, 5}),
    ("n_actions = 2; action_dim = 4; action_bound = [-1, 1]", "reward = action + 1", {1, 2}),
    ("action_dim = 2; action_bound = [1, 3]", "reward = len(action) * (1 <= min(action) <= 3)", {2}),
]


def test_actions_are_read_from_the_class(write, look_at_all):
    for at, (attributes, pay, _) in enumerate(UNDECLARED):
        body = "".join(
            f"  {line}\n" for line in (*pay.splitlines(), "return reward, ('here', [1, 2]), False")
        )
        reset = "def reset(self): return ('here', [0, 0])"
        write(f"bare{at}.py", f"class Bare:\n {attributes}\n {reset}\n def step(self, action):\n{body}")
    seen = look_at_all(*(Recipe(f"bare{at}.py") for at in range(len(UNDECLARED))))
    assert [set(each["episodes"][0].rewards) for each in seen] == [paid for *_, paid in UNDECLARED]
    assert all("declares no action space" in each["said"] for each in seen)


def test_structured_actions_come_in_their_declared_types(write, look):
    write(
        "arm.py",
        """
        from gymnasium import spaces
        from corridor import Corridor

        class Choices(Corridor):
            action_space = spaces.Tuple((spaces.Discrete(3, start=1), spaces.MultiBinary(2)))

            def step(self, action):
                assert action in self.action_space
                return 0, float(action[0]), False, False, {}

        class Mixed(Corridor):
            action_space = spaces.Dict(grip=spaces.Discrete(3, start=1), move=spaces.Box(-1, 1, (2, 2)))

            def step(self, action):
                assert action in self.action_space
                return 0, float(action["grip"]), False, False, {}
        """,
    )
    for name in ("Choices", "Mixed"):
        assert set(look(f"arm:{name}")["episodes"][0].rewards) == {1, 2, 3}


@pytest.mark.parametrize(
    ("imports", "use", "message"),
    [
        ("import absent_physics", "absent_physics.advance(self)", "pip install absent-physics"),
        ("from absent_physics import *", "advance(self)", "fails without absent_physics"),
        ("import pyglet", "self.at += bool(pyglet.math.Vec2(1, 0).x)", "pip install pyglet"),
    ],
)
def test_nothing_is_computed_from_an_absent_package(write, look, imports, use, message):
    write(
        "bounce.py",
        f"""
        {imports}
        from corridor import Corridor

        class Bounce(Corridor):
            def step(self, action):
                {use}
                return super().step(action)
        """,
    )
    with pytest.raises(rewardlint.RewardlintError, match=message):
        look("bounce:Bounce")


def test_a_window_and_its_pauses_do_not_block(write, look):
    write(
        "shown.py",
        """
        import time
        import pygame
        from corridor import Corridor

        class Shown(Corridor):
            def step(self, action):
                self.render()
                return super().step(action)

            def render(self):
                pygame.display.set_mode((9, 9))
                pygame.time.Clock().tick(0.001)
                time.sleep(9999)
                self.driver = pygame.display.get_driver()
        """,
    )
    assert look("shown:Shown")["values"]["driver"] == "dummy"


def test_state_that_lives_on_a_canvas_or_in_a_turtle(write, look):
    write(
        "maze.py",
        """
        import time, tkinter, turtle

        class Maze(tkinter.Tk):
            n_actions = 2

            def __init__(self):
                super().__init__()
                self.title("maze")
                self.canvas, self.ball = tkinter.Canvas(self), turtle.Turtle()
                turtle.Screen().tracer(0)

            def reset(self):
                self.canvas.delete("all")
                self.ball.goto(0, 0)
                self.agent = self.canvas.create_rectangle(0, 0, 10, 10)
                return self.canvas.coords(self.agent)

            def step(self, action):
                time.sleep(9999)
                self.canvas.move(self.agent, 40, 0)
                self.ball.forward(2)
                place = self.canvas.coords(self.agent)
                return place, place[0] + self.ball.xcor(), place[2] == 130
        """,
    )
    assert look("maze.py")["episodes"][0].rewards.tolist() == [42, 84, 126]


def test_names_that_libraries_have_removed(write, look):
    write(
        "dated.py",
        """
        import random
        import gymnasium as gym
        import pandas as pd
        from corridor import Corridor

        class Priced(gym.RewardWrapper):
            prices = pd.DataFrame({"p": [3.0]}).append({"p": None}, ignore_index=True).fillna(method="ffill")

            def reward(self, reward):
                return self.env.length * self.prices.p[1] * random.sample({2}, 1)[0]

        def make():
            return Priced(gym.wrappers.TimeLimit(Corridor(), 5))
        """,
    )
    assert set(look("dated:make")["episodes"][0].rewards) == {36}


def test_a_dataframe_gets_a_factory_and_the_script_that_has_one(write, look):
    write(
        "market.py", "from corridor import Corridor\nclass Market(Corridor):\n    def __init__(self, df): ..."
    )
    write("train.py", "from market import Market\nMarket(prices)")
    with pytest.raises(rewardlint.RewardlintError) as raised:
        look("market:Market")
    assert "return Market(df=...)" in str(raised.value)
    assert "rewardlint run train.py" in str(raised.value)
    assert "--kwargs" not in str(raised.value)


def test_a_dm_env(write, look):
    write(
        "slide.py",
        """
        import dm_env
        import numpy as np

        class Slide(dm_env.Environment):
            def action_spec(self): return dm_env.specs.BoundedArray((2,), float, -1, 1)
            def observation_spec(self): return {"x": dm_env.specs.Array((1,), float)}

            def reset(self):
                self.t, self.random = 0, getattr(self, "random", None) or np.random.RandomState()
                return dm_env.restart({"x": np.zeros(1)})

            def step(self, action):
                self.t += 1
                return (dm_env.truncation if self.t == 4 else dm_env.transition)(2.0, {"x": action[:1]})
        """,
    )
    episode = look("slide:Slide")["episodes"][0]
    assert (episode.rewards.tolist(), episode.ending) == ([2, 2, 2, 2], "truncated")


def test_findings_point_at_the_users_code_when_only_playing_shows_the_old_api(write):
    write(
        "halfway.py",
        """
        from corridor import Corridor

        class Halfway(Corridor):
            def reset(self, seed=None, options=None):
                return super().reset(seed=seed)[0]
        """,
    )
    report = rewardlint.lint(
        "halfway.py", max_steps=30, effort="quick", jobs=1, timeout=900, select="reward-loop"
    )
    assert [(each.file, each.terms) for each in report.findings] == [("corridor.py", ("closer",))]
