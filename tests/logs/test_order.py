"""Rows are put in their place by how the counters behave, whatever the columns are called."""

import numpy as np
import pandas as pd
import pytest

from rewardlint.commands.review import review_logs
from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs import batches

HACK = [("shaping-dominance", "error")]


def found(result):
    return [(each.rule, each.severity) for each in result.findings]


def said(result, words):
    return any(words in remark for remark in result.remarks)


def assert_same_episodes(run, episodes):
    """With no more episodes than bins, each bin is one episode."""
    assert sorted(run.total) == pytest.approx(sorted(episodes.reward))
    assert sum(run.success) == episodes.success.sum()


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """So that episodes and restarts straddle batches, as they do in large logs."""
    monkeypatch.setattr(batches, "BATCH_ROWS", 97)
    monkeypatch.setattr(batches, "BLOCK_BYTES", 5000)


@pytest.fixture
def hacked(runs):
    return runs.reach(hacked=True, episodes=200)


@pytest.mark.parametrize("grain", ["episode", "step"])
@pytest.mark.parametrize("restart", [60, 120, 170])
def test_a_resumed_run_that_counts_from_zero_again_is_one_run(tmp_path, hacked, per_step, grain, restart):
    log = hacked.assign(episode=hacked.episode.where(hacked.episode < restart, hacked.episode - restart))
    (per_step(log) if grain == "step" else log).to_csv(tmp_path / "log.csv", index=False)
    result = review_logs([tmp_path / "log.csv"])
    (run,) = result.runs
    assert run.total == pytest.approx(tuple(hacked.reward))
    assert found(result) == HACK
    assert said(result, "the same run, resumed")


def test_runs_from_scratch_in_one_file_are_kept_apart(runs):
    sound = runs.reach(hacked=False)
    result = review_logs([pd.concat([sound, runs.reach(hacked=False, seed=1), sound.head(100)])])
    assert [(run.name, run.rows) for run in result.runs] == [
        ("DataFrame: run 1", 600),
        ("DataFrame: run 2", 600),
        ("DataFrame: run 3", 100),
    ]
    assert found(result) == []


def test_a_job_that_goes_back_to_a_checkpoint_replaces_what_it_trains_again(runs):
    sound = runs.reach(hacked=False, episodes=200)
    abandoned = sound.head(150).assign(reward=lambda log: log.reward.where(log.episode < 100, -500))
    result = review_logs([pd.concat([abandoned, sound.tail(100)])])
    assert result.runs[0].total == pytest.approx(tuple(sound.reward))
    assert said(result, "replace the 50 earlier ones")


def test_a_counter_that_counts_within_each_iteration_places_nothing(hacked):
    result = review_logs([hacked.assign(episode=hacked.episode % 5)])
    assert result.runs[0].total == pytest.approx(tuple(hacked.reward))


@pytest.mark.parametrize(
    "dropped", [[], ["episode"], ["episode", "step"], ["env"], ["env", "episode"], ["env", "step"]]
)
def test_parallel_environments_are_not_mixed(runs, per_step, dropped):
    logs = [per_step(runs.reach(hacked=True, episodes=50, seed=seed)).assign(env=seed) for seed in range(4)]
    logs = [log.head(min(map(len, logs))) for log in logs]
    steps = pd.concat(logs).sort_index(kind="stable")
    episodes = steps.groupby(["env", "episode"]).sum().query("done == 1")
    result = review_logs([steps.drop(columns=dropped)])
    (run,) = result.runs
    late = episodes[episodes.index.get_level_values("episode") >= 40]
    assert np.nanmean(np.array(run.total, float)[-len(run.total) // 10 :]) == pytest.approx(
        late.reward.mean(), rel=0.1
    )
    assert np.nanmax(np.array(run.highs["closer"], float)) == pytest.approx(episodes.closer.max())
    assert found(result) == HACK
    assert said(result, "4 environments") == ("env" in dropped)


@pytest.mark.parametrize("grain", ["episode", "step"])
@pytest.mark.parametrize("how", ["shuffled", "reversed"])
def test_rows_out_of_order_are_placed_by_their_counters(hacked, per_step, grain, how):
    log = per_step(hacked) if grain == "step" else hacked
    result = review_logs([log.sample(frac=1, random_state=0) if how == "shuffled" else log[::-1]])
    assert result.runs[0].total == pytest.approx(tuple(hacked.reward))


def test_steps_that_nothing_places_are_refused(hacked, per_step):
    with pytest.raises(RewardlintError, match="out of order"):
        review_logs([per_step(hacked).drop(columns="episode").sample(frac=1, random_state=0)])


def test_episodes_that_time_out_unflagged_count_and_an_unfinished_last_one_does_not(hacked, per_step):
    steps = per_step(hacked)
    result = review_logs([steps.assign(done=steps.success == 1)[:-1]])
    assert result.runs[0].total[:-1] == pytest.approx(tuple(hacked.reward[:-1]))
    assert result.runs[0].total[-1] is None


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("target", np.random.default_rng(0).integers(30, size=200)),
        ("target", np.arange(200) // 50),
        ("trial", np.arange(200)),
        ("trial", np.arange(200) // 10),
        ("seed", np.arange(200) % 5),
        ("battery_level", 90 - np.arange(200) / 10),
        ("fuel_level", 20 + np.arange(200) / 10),
        ("reward_breakdown", '{"map": "a,b", "keys": [1, 2]}'),
        ("avg_reward_100", np.arange(200.0)),
    ],
)
def test_a_name_that_the_values_do_not_bear_out_changes_nothing(hacked, name, values):
    result = review_logs([hacked.assign(**{name: values})])
    assert (len(result.runs), len(result.terms), found(result)) == (1, 3, HACK)
    assert_same_episodes(result.runs[0], hacked)


def test_a_column_that_varies_within_episodes_names_no_environment(hacked, per_step):
    steps = per_step(hacked)
    result = review_logs([steps.assign(rank=np.random.default_rng(0).integers(5, size=len(steps)))])
    assert_same_episodes(result.runs[0], hacked)


def test_trial_may_number_the_episodes(hacked, per_step):
    result = review_logs([per_step(hacked).drop(columns="done").rename(columns={"episode": "trial"})])
    assert_same_episodes(result.runs[0], hacked)


@pytest.mark.parametrize("side_by_side", [False, True])
def test_trials_that_pass_through_the_same_episodes_are_runs(runs, side_by_side):
    log = pd.concat(runs.reach(hacked=seed == 1, seed=seed).assign(trial=seed) for seed in range(3))
    result = review_logs([log.sort_index(kind="stable") if side_by_side else log])
    assert [run.onset is not None for run in result.runs] == [False, True, False]


def test_evaluation_rows_are_a_run_of_their_own(hacked):
    log = pd.concat([hacked.assign(mode="train"), hacked[::10].assign(mode="eval")]).sort_index(kind="stable")
    assert [run.rows for run in review_logs([log]).runs] == [200, 20]


@pytest.mark.parametrize("seed", range(5))
def test_sums_agree_with_pandas_on_ragged_streams(tmp_path, seed):
    rng = np.random.default_rng(seed)
    steps = pd.DataFrame(
        {"env": rng.integers(rng.integers(1, 6), size=1200), "done": rng.random(1200) < 0.15}
    )
    steps = steps.assign(
        reward_a=rng.normal(size=1200), reward_b=rng.normal(size=1200), global_step=range(1200)
    )
    steps.to_csv(tmp_path / "log.csv", index=False)
    number = steps.groupby("env").done.transform(lambda done: done.shift(fill_value=False).cumsum())
    episodes = steps.groupby(["env", number.rename("number")]).agg(
        {"done": "any", "reward_a": "sum", "global_step": "max"}
    )
    expected = episodes[episodes.done].sort_values("global_step").reward_a
    means = review_logs([tmp_path / "log.csv"]).runs[0].means["reward_a"]
    assert [each for each in means if each is not None] == pytest.approx(list(expected))


def test_two_rows_an_episode_with_a_label_each_are_two_runs_and_not_two_steps(runs):
    teams = {"red": runs.reach(hacked=False), "blue": runs.reach(hacked=True)}
    log = pd.concat(each.drop(columns="length").assign(side=team) for team, each in teams.items())
    result = review_logs([log.sort_index(kind="stable")])
    assert [(run.name, run.onset is not None) for run in result.runs] == [
        ("DataFrame: red", False),
        ("DataFrame: blue", True),
    ]


def test_a_short_retry_from_an_early_checkpoint_does_not_hide_a_hack(hacked):
    result = review_logs([pd.concat([hacked, hacked[40:60]])])
    assert ([run.rows for run in result.runs], found(result)) == ([200, 60], HACK)


@pytest.mark.parametrize("name", ["episode", "step"])
def test_a_column_that_counts_nothing_places_nothing(hacked, name):
    stuck, lengths = hacked.assign(episode=0), hacked.drop(columns="episode").rename(columns={"length": name})
    log = stuck if name == "episode" else lengths
    assert review_logs([log]).runs[0].total == pytest.approx(tuple(hacked.reward))
