"""Terms are logged during training without changing it."""

import copy
import csv
import functools

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from rewardlint.evidence.errors import RewardlintError
from rewardlint.terms.recording import RecordTerms


def rows_of(path):
    with path.open() as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        assert float(row["term/unexplained"]) == 0
        paid = sum(float(value) for key, value in row.items() if key.startswith("term/"))
        assert paid == pytest.approx(float(row["reward"]), rel=1e-5)
    return rows


def run(env, episodes):
    rewards = []
    env.action_space.seed(0)
    for seed in range(episodes):
        env.reset(seed=seed)
        is_over = False
        while not is_over:
            _, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            rewards.append(reward)
            is_over = terminated or truncated
    return rewards


pendulum = functools.partial(gym.make, "Pendulum-v1", max_episode_steps=70)


@pytest.mark.parametrize("name", ["Pendulum-v1", "HalfCheetah-v5"])
def test_episodes_are_on_disk_without_closing(name, tmp_path):
    make = functools.partial(gym.make, name, max_episode_steps=70)
    rewards = run(RecordTerms(make(), tmp_path / "terms.csv"), 2)
    assert rewards == run(make(), 2)
    first, second = rows_of(tmp_path / "terms.csv")
    assert list(second.values())[:6] == ["0", "1", "140", "70", "truncated", ""]
    assert float(first["reward"]) == pytest.approx(sum(rewards[:70]))
    assert len(first) > 9


def test_per_step(tmp_path):
    rewards = run(RecordTerms(pendulum(), tmp_path / "terms.csv", per_step=True), 2)
    rows = rows_of(tmp_path / "terms.csv")
    assert [float(row["reward"]) for row in rows] == rewards
    assert [row["step"] for row in rows if row["ending"]] == ["70", "140"]


def test_no_log_is_overwritten(tmp_path):
    (tmp_path / "terms.csv").write_text("earlier")
    env = RecordTerms(pendulum(), tmp_path / "terms.csv")
    run(env, 1)
    run(copy.deepcopy(env), 2)
    assert (tmp_path / "terms.csv").read_text() == "earlier"
    assert [len(rows_of(tmp_path / f"terms.{n}.csv")) for n in (1, 2)] == [1, 2]


class Growing(gym.Env):
    action_space = observation_space = gym.spaces.Discrete(2)
    count = 0

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        self.count += 1
        terms = {f"stage {stage}": 1.0 for stage in range(self.count)}
        return 0, float(self.count), True, False, {"reward_terms": terms, "is_success": True}


def test_a_term_that_appears_later_gets_a_column(tmp_path):
    run(RecordTerms(Growing(), tmp_path / "terms.csv"), 3)
    rows = rows_of(tmp_path / "terms.csv")
    assert [(row["term/stage_2"], row["success"]) for row in rows] == [
        ("0.0", "1"),
        ("0.0", "1"),
        ("1.0", "1"),
    ]


class Erratic(gym.Env):
    """Its terms are plain for a while. Then it drops one, adds one, and logs one that it does not pay."""

    action_space = observation_space = gym.spaces.Discrete(2)

    def __init__(self, group):
        self.group, self.info = group, {}

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return 0, {}

    def step(self, action):
        self.t += 1
        terms = {"reward_a": self.np_random.normal(), "reward_b": -0.25}
        if self.t == 300:
            del terms["reward_b"]
        if self.t == 400:
            terms["reward_c"] = 7.0
        self.info.clear()
        self.info.update({self.group: terms} if self.group else terms)
        reward = eval("sum(terms.values())")  # Out of the tracer's sight.
        if self.t in (500, 600):
            (terms if self.group else self.info)["reward_a"] = {500: float("nan"), 600: None}[self.t]
        return 0, reward, False, self.t == 900, self.info


@pytest.mark.parametrize("group", [None, "reward_terms"])
def test_an_episode_is_the_sum_of_its_steps(group, tmp_path):
    tables = []
    for per_step in (False, True):
        env = RecordTerms(Erratic(group), tmp_path / f"{per_step}.csv", per_step=per_step)
        env.unwrapped.np_random = np.random.default_rng(0)
        run(env, 2)
        tables.append(pd.read_csv(env.log_path))
    episodes, steps = tables
    paid = ["reward", *episodes.filter(like="term/")]

    assert episodes["length"].tolist() == [900, 900]
    assert episodes["term/reward_b"].tolist() == [-0.25 * 899] * 2
    assert episodes[paid].to_numpy() == pytest.approx(steps.groupby("episode")[paid].sum().to_numpy())


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(RewardlintError, match="is a folder"):
        RecordTerms(pendulum(), tmp_path)


@pytest.mark.parametrize(("kind", "per_step"), [("DummyVecEnv", True), ("SubprocVecEnv", False)])
def test_callback(kind, per_step, tmp_path):
    from stable_baselines3 import PPO
    from stable_baselines3.common import logger, vec_env

    from rewardlint.terms.callback import TermsCallback

    options = {"start_method": "fork"} if kind == "SubprocVecEnv" else {}
    envs = vec_env.VecMonitor(getattr(vec_env, kind)([pendulum, pendulum], **options))
    model = PPO("MlpPolicy", envs, n_steps=160, n_epochs=1, batch_size=320, seed=0)
    model.set_logger(logger.configure(str(tmp_path), ["csv"]))
    model.learn(320, callback=TermsCallback(per_step=per_step))
    envs.close()
    ends = [(row["env"], row["step"]) for row in rows_of(tmp_path / "terms.csv") if row["ending"]]
    assert ends == [("0", "140"), ("1", "140"), ("0", "280"), ("1", "280")]
    with (tmp_path / "progress.csv").open() as file:
        logged = next(csv.DictReader(file))
    means = [float(value) for key, value in logged.items() if key.startswith("reward_terms/")]
    assert len(means) == 4
    assert sum(means) == pytest.approx(float(logged["rollout/ep_rew_mean"]), rel=1e-4)
