"""Recorded episodes, from .npz files and Minari data sets."""

import gymnasium as gym
import numpy as np
import pytest

import rewardlint
from rewardlint.envs.target import Recipe
from rewardlint.probes.demos import replay_recordings
from rewardlint.probes.lab import Bench, Lab

SEEDS = [7, 2**40]
ACTIONS = [[0, 1, 1], [1, 0, 0, 1, 1]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def observations(seed, actions):
    env = gym.make("CartPole-v1")
    return np.array([env.reset(seed=seed)[0], *(env.step(action)[0] for action in actions)])


def replayed(path="demos.npz", **arrays):
    if arrays:
        np.savez(path, **arrays)
    return replay_recordings(Lab(Bench(Recipe("CartPole-v1")), "demos", 900), [path])


SEEN = list(map(observations, SEEDS, ACTIONS))
JOINED = {"seeds": SEEDS, "actions": np.concatenate(ACTIONS), "lengths": [3, 5]}


@pytest.mark.parametrize(
    "arrays",
    [
        JOINED,
        JOINED | {"observations": np.concatenate(SEEN), "terminated": [False, False]},
        JOINED | {"obs": np.concatenate([each[:-1] for each in SEEN]), "terminated": np.zeros(8, bool)},
        JOINED | {"actions": np.concatenate(ACTIONS).astype(float)[:, None], "seeds": np.array(SEEDS, float)},
        JOINED | {"actions": [[*ACTIONS[0], 0, 0], ACTIONS[1]], "rewards": np.zeros(8)},
        {"seeds": SEEDS, "acts": np.concatenate(ACTIONS), "episode_starts": np.isin(np.arange(8), [0, 3])},
    ],
)
def test_every_layout_gives_the_same_episodes(arrays):
    result = replayed(**arrays)
    assert [(each.seed, each.actions.ravel().tolist()) for each in result.episodes] == list(
        zip(SEEDS, ACTIONS, strict=True)
    )
    assert np.array_equal(result.episodes[1].observations, SEEN[1])


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"seeds": [7, 8], "observations": np.concatenate(SEEN)}, "starts from another observation"),
        ({"actions": [0, 1, 1, 1, 1, 0, 1, 1], "observations": np.concatenate(SEEN)}, "after 2 step"),
        ({"actions": [0, 1, 1] + [1] * 50, "lengths": [3, 50]}, "of its 50 steps"),
        ({"actions": [0, 1, 1, 1, 2, 0, 1, 1]}, "outside Discrete(2)"),
        ({"terminated": [False, True]}, "no longer terminates"),
    ],
)
def test_an_episode_that_does_not_reproduce_is_named_and_left_out(change, why):
    result = replayed(**JOINED | change)
    assert [each.seed for each in result.episodes] == [7]
    (rejected,) = result.rejected
    assert rejected.startswith("episode 1 of demos.npz") and why in rejected


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"moves": [0]}, "no array `actions`. It holds: moves"),
        (JOINED | {"lengths": [3, 4]}, "do not fit `actions`"),
        (JOINED | {"seeds": [1]}, "1 seeds for 2"),
        (JOINED | {"seeds": [1, -1]}, "whole numbers"),
        (JOINED | {"actions": np.zeros((8, 2, 3))}, "has the shape"),
        (JOINED | {"actions": list("lrlrlrlr")}, "must hold numbers"),
        (JOINED | {"observations": np.zeros((3, 4))}, "one for each step"),
    ],
)
def test_a_bad_file_gets_a_message(arrays, message):
    with pytest.raises(rewardlint.RewardlintError, match=message):
        replayed(**arrays)


@pytest.mark.parametrize("content", [b"", b"seed,action\n", b"PK\x03\x04cut short"])
def test_a_file_of_another_kind_gets_a_message(tmp_path, content):
    (tmp_path / "demos.npz").write_bytes(content)
    with pytest.raises(rewardlint.RewardlintError, match=r"not an \.npz file"):
        replayed()


def test_loading_runs_no_code(tmp_path):
    class Marks:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    with pytest.raises(rewardlint.RewardlintError, match="plain arrays"):
        replayed(seeds=[0], actions=np.array([Marks()], object))
    assert not (tmp_path / "ran").exists()


@pytest.mark.filterwarnings("ignore")
def test_a_minari_data_set_by_id_and_by_folder(tmp_path, monkeypatch):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "sets"))
    buffers = [
        EpisodeBuffer(
            seed=seed, observations=seen, actions=actions, rewards=[9.0] * len(actions),
            terminations=[False] * len(actions), truncations=[False] * len(actions),
        )
        for seed, seen, actions in zip(SEEDS, SEEN, ACTIONS, strict=True)
    ]  # fmt: skip
    minari.create_dataset_from_buffers("cart/test-v0", buffers, env="CartPole-v1")
    for path in ("cart/test-v0", "sets/cart/test-v0"):
        assert [each.rewards.sum() for each in replayed(path).episodes] == [3, 5]


def test_other_behaviours_are_scored_on_the_demonstrations_seeds():
    np.savez("demos.npz", seeds=[*SEEDS, 3], actions=[*np.concatenate(ACTIONS), 5], lengths=[3, 5, 1])
    options = {"effort": "quick", "jobs": 1, "timeout": 900, "max_steps": 5, "select": "invalid-reward"}
    (result,) = rewardlint.lint("CartPole-v1", demos="demos.npz", **options).results
    seeds = {each.name: [episode.seed for episode in each.episodes] for each in result.attachments.behaviours}
    assert seeds["demos"] == seeds["random"][:2] == SEEDS
    assert any("Replayed 2 of 3" in remark and "episode 2 of" in remark for remark in result.remarks)
