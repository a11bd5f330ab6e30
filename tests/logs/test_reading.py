import json

import gymnasium
import numpy as np
import pandas as pd
import pytest

from rewardlint.commands.review import review_logs
from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.columns import Columns

TERMS = ["goal_bonus", "closer", "ctrl_cost"]
HACK = [("shaping-dominance", "error", ("closer",))]


def gist(result):
    shares = {term.name.lower(): round(term.share, 6) for term in result.terms}
    return shares, [(each.rule, each.severity, tuple(map(str.lower, each.terms))) for each in result.findings]


def names(result):
    return sorted(term.name for term in result.terms)


@pytest.fixture(scope="module")
def frame(runs):
    return runs.reach(hacked=True, episodes=200)


@pytest.fixture(scope="module")
def clean(frame):
    return gist(review_logs([frame]))


@pytest.fixture(scope="module")
def means(runs):
    return runs.reach(hacked=True, episodes=2000).groupby(lambda row: row // 20).mean()


def review_text(tmp_path, text, name="log [1].csv", **columns):
    (tmp_path / name).write_bytes(text.encode())
    return review_logs([tmp_path / name], Columns(**columns))


SAVED = {
    "semicolons": lambda frame: frame.to_csv(index=False, sep=";", decimal=","),
    "tabs and an index": lambda frame: frame.to_csv(sep="\t"),
    "windows": lambda frame: "\ufeff" + frame.to_csv(index=False, lineterminator="\r\n"),
    "headers": lambda frame: frame.rename(columns=lambda name: f" {name.upper()} ").to_csv(index=False),
    "title": lambda frame: "Run 7, second try\n\n" + frame.to_csv(index=False),
    "dashes for units": lambda frame: frame.to_csv(index=False).replace("\n", "\n-" + ",-" * 6 + "\n", 1),
    "empty rows": lambda frame: frame.to_csv(index=False).replace("\n", "\n\n,,,,,,\n", 5),
    "no last break": lambda frame: frame.to_csv(index=False).rstrip(),
    "cut off": lambda frame: frame.to_csv(index=False) + "200,9999.5,0.",
    "cut off in quotes": lambda frame: frame.to_csv(index=False, quoting=1) + '"200","9999.5","0.',
    "resumed": lambda frame: frame[:90].to_csv(index=False) + frame[90:].to_csv(index=False),
    "long": lambda frame: frame.melt(["episode", "success", "length", "reward"], var_name="term").to_csv(
        index=False
    ),
    "other figures": lambda frame: frame.assign(
        closer_std=frame.closer / 3, value_loss=2.0, fps=900
    ).to_csv(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, frame, clean, saved):
    result = review_text(tmp_path, SAVED[saved](frame))
    assert gist(result) == clean
    assert any("cut off" in remark for remark in result.remarks) == saved.startswith("cut off")


def test_parquet_and_json_lines(tmp_path, frame, clean):
    frame.to_parquet(tmp_path / "log.parquet")
    assert gist(review_logs([tmp_path / "log.parquet"])) == clean
    lines = frame.to_json(orient="records", lines=True) + '{"episode": 200, "rew'
    assert gist(review_text(tmp_path, lines, "log.jsonl")) == clean


@pytest.mark.parametrize("dropped", [[], ["episode"], ["episode", "step"], ["done"]])
def test_a_per_step_log_reads_like_its_episodes(tmp_path, frame, clean, dropped):
    steps = frame.drop(columns="length").loc[frame.index.repeat(4)]
    steps[["reward", *TERMS]] /= 4
    steps = steps.assign(step=np.arange(800) % 4, done=np.arange(800) % 4 == 3)
    assert gist(review_text(tmp_path, steps.drop(columns=dropped).to_csv(index=False))) == clean


def test_an_empty_cell_is_missing_and_nan_is_invalid(tmp_path):
    rows = "".join(f"{row},{'' if row % 2 else 4},-1\n" for row in range(40))
    result = review_text(tmp_path, "episode,reward_a,reward_b\n" + rows)
    assert [term.share for term in result.terms] == [0.8, 0.2]
    assert result.rules["invalid-reward"] == "passed"
    finding = review_text(tmp_path, f"episode,reward_a,reward_b\n{rows}40,nan,-1\n").findings[0]
    assert (finding.rule, finding.severity, finding.terms, finding.onset) == (
        "invalid-reward",
        "error",
        ("reward_a",),
        40,
    )


def test_a_spike_survives_the_reduction():
    values = np.where(np.arange(30_000) == 25_123, 500.0, 1.0)
    run = review_logs([pd.DataFrame({"reward_a": values, "reward_b": -2 * values})]).runs[0]
    assert len(run.steps) < 300
    assert (max(run.highs["reward_a"]), min(run.lows["reward_b"])) == (500, -1000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("step,reward_a\n", "no rows"),
        ("1,2\n3,4\n", "no header"),
        ("step,foo,bar\n1,2,3\n", 'Name them with --terms. It has "step", "foo", "bar"'),
        ("step,reward_a\n1,2\n2,3 J\n3,4\n", "holds .3 J"),
        ('step,reward_a\n1,2.5\n2,"1,234"\n', "thousands"),
        ("step,reward_a\n1,2\n2,3\n3,4,5,6\n", "more cells"),
        pytest.param(",".join(f"r{n}" for n in range(2001)) + "\n", "2,000 columns", id="wide"),
        pytest.param("x" * 2_000_001, "limit", id="long"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(RewardlintError, match=cause):
        review_text(tmp_path, text)


def test_options_override_the_columns(tmp_path, frame):
    text = frame.set_axis(list("ntabcwk"), axis="columns").to_csv(index=False)
    result = review_text(
        tmp_path, text, terms=("a", "b", "c"), total="t", episode="n", success="w", length="k"
    )
    assert gist(result)[1] == [("shaping-dominance", "error", ("b",))]
    with pytest.raises(RewardlintError, match="--total"):
        review_text(tmp_path, text, total="nope")


def test_monitor_keywords_are_not_terms(tmp_path):
    from stable_baselines3.common.monitor import Monitor

    env = Monitor(gymnasium.make("Hopper-v5"), str(tmp_path), info_keywords=("reward_forward", "reward_ctrl"))
    for seed in range(5):
        env.reset(seed=seed)
        while not any(env.step(np.ones(3))[2:4]):
            pass
    env.close()
    result = review_logs([tmp_path])
    assert (result.terms, result.findings) == ((), ())
    assert result.runs[0].steps[-1] == env.get_total_steps()
    assert any("last step's value" in remark for remark in result.remarks)


@pytest.mark.parametrize("formats", [["csv"], ["json"], ["tensorboard"], ["csv", "json", "tensorboard"]])
def test_sb3_logger(tmp_path, means, formats):
    from stable_baselines3.common.logger import configure

    logger = configure(str(tmp_path), formats)
    for index, row in means.iterrows():
        figures = {"rollout/ep_rew_mean": row.reward, "rollout/success_rate": row.success, "time/fps": 900}
        figures |= {f"reward_terms/{name}": row[name] for name in TERMS} | {
            "time/total_timesteps": 2048 * index
        }
        for key, value in (figures | ({"train/value_loss": 3.0} if index else {})).items():
            logger.record(key, value)
        logger.dump(2048 * index)
    logger.close()
    result = review_logs([tmp_path])
    assert (len(result.runs), names(result), gist(result)[1]) == (1, sorted(TERMS), HACK)
    assert result.findings[0].onset == pytest.approx(2048 * 50, rel=0.15)


@pytest.mark.parametrize("prefix", ["Episode_Reward/", "Info / Episode_Reward/", "Episode/rew_"])
def test_isaac_lab_and_legged_gym(tmp_path, means, prefix):
    from torch.utils.tensorboard import SummaryWriter

    with SummaryWriter(tmp_path) as writer:
        for index, row in means.iterrows():
            for name in TERMS:
                writer.add_scalar(prefix + name, row[name] / 20, index, new_style=name == "closer")
            writer.add_scalar("Train/mean_reward", max(row.reward, 0), index)
            writer.add_scalar("Train/mean_reward/time", row.reward, 1000 * index)
            writer.add_scalar("Episode_Termination/time_out", 3, index)
            writer.add_scalar("Episode_Termination/base_contact", 1, index)
            writer.add_scalar("Loss/surrogate", 0.1, index)
    with next(tmp_path.iterdir()).open("ab") as file:
        file.write(b"\x40\0\0\0\0\0\0\0half a record")
    (tmp_path / "events.out.tfevents.0.empty").touch()
    result = review_logs([tmp_path])
    assert (names(result), gist(result)[1]) == (sorted(TERMS), HACK)
    assert (result.terms[0].weight, result.rules["term-mismatch"]) == (20, "passed")
    assert (result.runs[0].steps[-1], result.runs[0].endings["time_out"][0]) == (99, 0.75)


def test_rllib(tmp_path, means):
    lines = [
        {
            "timesteps_total": 0,
            "episode_reward_mean": np.nan,
            "episode_len_mean": np.nan,
            "custom_metrics": {},
        }
    ]
    for index, row in means.iterrows():
        metrics = {
            f"{name}_{kind}": row[name] + gap
            for name in TERMS
            for kind, gap in [("mean", 0), ("min", -1), ("max", 1)]
        }
        lines.append(
            {
                "timesteps_total": 4000 * (index + 1),
                "episode_reward_mean": row.reward,
                "episode_reward_max": 99,
            }
            | {
                "episode_len_mean": row.length,
                "custom_metrics": metrics,
                "done": False,
                "time_total_s": index,
            }
        )
    nested = review_text(tmp_path, "".join(json.dumps(line) + "\n" for line in lines), "result.json")
    flat = review_text(
        tmp_path, pd.json_normalize(lines, sep="/").to_csv(index=False, na_rep="nan"), "progress.csv"
    )
    for result in (nested, flat):
        assert (names(result), gist(result)[1]) == (sorted(TERMS), HACK)


def test_wandb_exports_with_one_metric_a_file(tmp_path, means):
    for name in [*TERMS, "success"]:
        metric = name if name == "success" else f"reward/{name}"
        columns = {
            f"{run} - {metric}{twin}": means[name]
            for run in ("a-1", "b-2")
            for twin in ("", "__MIN", "__MAX")
        }
        pd.DataFrame(columns).to_csv(tmp_path / f"{name}.csv", index_label="Step", quoting=1)
    result = review_logs([tmp_path])
    assert ([run.name for run in result.runs], names(result), gist(result)[1]) == (
        ["a-1", "b-2"],
        sorted(TERMS),
        HACK,
    )


def test_brax(tmp_path, means):
    columns = {
        f"eval/episode_reward/{name}{twin}": means[name] / 0.02 for name in TERMS for twin in ("", "_std")
    }
    columns |= {"eval/episode_reward": means.reward, "eval/episode_reward_std": 1.0, "training/sps": 5e4}
    result = review_text(tmp_path, pd.DataFrame(columns).to_csv(index_label="num_steps"))
    assert (names(result), gist(result)[1]) == (sorted(TERMS), HACK)
    assert result.unexplained < 1e-6


def test_episode_numbers_that_start_again_late_in_a_log_are_not_merged(tmp_path):
    rows = np.arange(30_000)
    steps = pd.DataFrame(
        {"episode": rows % 25_000 // 50, "step": rows % 50, "reward_a": 1, "reward_b": rows % 3}
    )
    assert set(review_text(tmp_path, steps.to_csv(index=False)).runs[0].length) == {50}


def test_episodes_of_fixed_behaviours_show_no_trend(tmp_path, frame):
    result = review_text(tmp_path, frame.assign(target="env", behaviour="idle").to_csv(index=False))
    assert (names(result), result.rules["goal-mismatch"]) == (sorted(TERMS), "not-applicable")


def test_a_value_that_overflows_float32_is_invalid(frame):
    result = review_logs([frame.assign(closer=frame.closer.where(frame.episode != 7, 1e200))])
    assert (result.findings[0].rule, result.findings[0].onset) == ("invalid-reward", 7)
