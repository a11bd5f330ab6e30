"""Formats, folders and libraries' layouts. Every file is used or listed."""

import json

import pandas as pd
import pytest

import rewardlint
from rewardlint.commands.review import review_logs
from rewardlint.evidence.errors import RewardlintError

TERMS = ["goal_bonus", "closer", "ctrl_cost"]
HACK = (sorted(TERMS), [("shaping-dominance", "error", ("closer",))])
SB3 = {f"reward_terms/{name}": name for name in TERMS} | {
    "rollout/ep_rew_mean": "reward",
    "rollout/success_rate": "success",
}


def gist(result):
    return sorted(term.name for term in result.terms), [
        (f.rule, f.severity, f.terms) for f in result.findings
    ]


def said(result, words):
    return any(words in remark for remark in result.remarks)


def means_of(episodes):
    return episodes.groupby(lambda row: row // 20).mean()


@pytest.fixture(scope="module")
def hacked(runs):
    return means_of(runs.reach(hacked=True, episodes=2000))


@pytest.fixture(scope="module")
def sound(runs):
    return means_of(runs.reach(hacked=False, episodes=2000))


def open_writer(folder, **options):
    from torch.utils.tensorboard import SummaryWriter

    return SummaryWriter(folder, **options)


def write_events(folder, log, tags, **options):
    with open_writer(folder, **options) as writer:
        for step, row in log.iterrows():
            for tag, column in tags.items():
                writer.add_scalar(tag, row[column], step)


SAVE = {
    "log.csv.gz": lambda log, path: log.to_csv(path, index=False),
    "log.jsonl.gz": lambda log, path: log.to_json(path, orient="records", lines=True),
    "progress.txt": lambda log, path: log.to_csv(path, index=False, sep="\t"),
    "array.json": lambda log, path: log.to_json(path, orient="records", indent=1),
    "lists.json": lambda log, path: path.write_text(json.dumps({"seed": 1, **log.to_dict("list")})),
    "log.xlsx": lambda log, path: log.to_excel(path, index=False, startrow=2, startcol=1),
    "tensors.csv": lambda log, path: log.assign(
        closer=[f"tensor({each}, device='cuda:0')" for each in log.closer],
        reward=[f"[{each}]" for each in log.reward],
    ).to_csv(path, index=False),
    "footer.csv": lambda log, path: pd.concat([log, log.sum().to_frame("Total").T]).to_csv(path),
}


@pytest.mark.parametrize("name", SAVE)
def test_formats(tmp_path, hacked, name):
    SAVE[name](hacked, tmp_path / name)
    result = review_logs([tmp_path])
    assert gist(result) == HACK
    assert result.runs[0].total == pytest.approx(tuple(hacked.reward))


def test_a_workbook_is_read_whichever_sheet_holds_the_log(tmp_path, hacked):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"note": ["second try"]}).to_excel(book, sheet_name="Notes", index=False)
        hacked.to_excel(book, sheet_name="Log", index=False)
    result = review_logs([tmp_path / "log.xlsx"])
    assert gist(result) == HACK
    assert said(result, "sheet Notes")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_by_name_and_read_with_the_setting(tmp_path, hacked, encoding):
    hacked.rename(columns={"closer": "nähe"}).to_csv(tmp_path / "log.csv", index=False, encoding=encoding)
    with pytest.raises(RewardlintError, match="--encoding"):
        review_logs([tmp_path / "log.csv"])
    (result,) = rewardlint.review(tmp_path / "log.csv", encoding=encoding).results
    assert result.findings[0].terms == ("nähe",)


def test_trl(tmp_path, hacked):
    log = pd.DataFrame({"step": hacked.index, "epoch": hacked.index / 100, "loss": 0.1, "reward_std": 1.0})
    for name in TERMS:
        log[f"rewards/{name}/mean"], log[f"rewards/{name}/std"] = hacked[name], 0.5
    history = [*log.assign(reward=hacked.reward).to_dict("records"), {"step": 99, "train_runtime": 60.0}]
    (tmp_path / "trainer_state.json").write_text(
        json.dumps({"global_step": 99, "log_history": history}, indent=2)
    )
    assert gist(review_logs([tmp_path])) == HACK


@pytest.mark.parametrize(
    ("folders", "total", "term"),
    [
        (["ray/tune/", "ray/tune/sampler_results/"], "episode_reward_mean", "custom_metrics/{}_mean"),
        (["ray/tune/env_runners/"], "episode_return_mean", "{}"),
    ],
    ids=["old stack", "new stack"],
)
def test_rllib_in_tensorboard(tmp_path, hacked, folders, total, term):
    tags = {total: "reward", "episode_len_mean": "length", "num_episodes": "episode"}
    tags |= {"agent_episode_returns_mean/default_agent": "reward", total.replace("mean", "max"): "length"}
    tags |= {term.format(name): name for name in TERMS}
    write_events(
        tmp_path, hacked, {folder + tag: column for folder in folders for tag, column in tags.items()}
    )
    assert gist(review_logs([tmp_path])) == HACK


def test_rl_games_logs_its_total_on_three_axes(tmp_path, hacked):
    with open_writer(tmp_path) as writer:
        for epoch, row in hacked.iterrows():
            for axis, step in {"step": 4096 * epoch, "iter": epoch, "time": epoch // 3}.items():
                writer.add_scalar(f"rewards/{axis}", row.reward, step)
                writer.add_scalar(f"shaped_rewards/{axis}", row.reward / 100, step)
                writer.add_scalar(f"episode_lengths/{axis}", row.length, step)
            for name in TERMS:
                writer.add_scalar(f"Episode/Episode_Reward/{name}", row[name] / 20, epoch)
    result = review_logs([tmp_path])
    assert gist(result) == HACK
    assert result.runs[0].length == pytest.approx(tuple(hacked.length))


def test_add_scalars_gives_each_term_a_folder(tmp_path, hacked):
    with open_writer(tmp_path / "run") as writer:
        for step, row in hacked.iterrows():
            writer.add_scalars("train/reward", dict(row[TERMS]), step)
            writer.add_scalar("episode_return", row.reward, step)
    result = review_logs([tmp_path])
    assert (len(result.runs), gist(result)) == (1, HACK)


def test_charts_downloaded_from_tensorboard(tmp_path, hacked):
    for tag, column in SB3.items():
        chart = pd.DataFrame(
            {"Wall time": 1.7e9 + hacked.index, "Step": hacked.index, "Value": hacked[column]}
        )
        chart.to_csv(tmp_path / f"run-PPO_1-tag-{tag.replace('/', '_')}.csv", index=False)
    result = review_logs([tmp_path])
    assert [(run.name, run.total) for run in result.runs] == [("PPO_1", pytest.approx(tuple(hacked.reward)))]
    assert [finding.severity for finding in result.findings] == ["error"]


def test_a_tag_that_ends_in_time_is_a_term(tmp_path, sound):
    write_events(tmp_path, sound, {tag.replace("ctrl_cost", "time"): column for tag, column in SB3.items()})
    assert gist(review_logs([tmp_path])) == (["closer", "goal_bonus", "time"], [])


def test_two_runs_in_one_tensorboard_folder_are_not_spliced(tmp_path, sound):
    weak = sound.assign(success=sound.success / 3, closer=sound.closer + 20, reward=sound.reward + 20)
    write_events(tmp_path, weak, SB3, filename_suffix=".b")
    write_events(tmp_path, sound.tail(50).reset_index(), SB3, filename_suffix=".a")
    result = review_logs([tmp_path])
    assert ([run.rows for run in result.runs], result.findings) == ([100, 50], ())


def test_purge_step_voids_what_was_logged_after_it(tmp_path, sound):
    write_events(tmp_path, sound.head(70).assign(closer=sound.closer.where(sound.index < 60)), SB3)
    write_events(tmp_path, sound.tail(50), SB3, purge_step=50)
    result = review_logs([tmp_path])
    assert ([run.rows for run in result.runs], result.findings) == ([100], ())
    assert said(result, "purge_step=50")


def test_nothing_in_a_folder_hides_a_log(tmp_path, hacked):
    write_events(tmp_path, hacked, SB3)
    (tmp_path / "wandb-summary.json").write_text(json.dumps(dict.fromkeys(SB3, 1.0) | {"_step": 99}))
    (tmp_path / "report.html").write_text("<p>notes</p>")
    hacked.tail(1).to_csv(tmp_path / "best.csv")
    result = review_logs([tmp_path])
    assert (len(result.runs), gist(result)) == (1, HACK)
    assert all(said(result, name) for name in ("wandb-summary.json", "report.html", "best.csv"))


def test_our_own_report_is_not_a_log(tmp_path, hacked):
    hacked.to_csv(tmp_path / "log.csv")
    first, second = (rewardlint.review(tmp_path, out=tmp_path).results[0] for _ in range(2))
    assert (tmp_path / "training.csv").exists()
    assert (second.runs, second.remarks) == (first.runs, first.remarks)


def test_one_file_that_cannot_be_used_does_not_stop_the_others(tmp_path, hacked):
    hacked[["episode", "reward", "length"]].to_csv(tmp_path / "a.csv", index=False)
    (tmp_path / "b.csv").write_text("step,foo\n1,2\n2,3\n")
    hacked.to_csv(tmp_path / "c.csv", index=False)
    result = review_logs(sorted(tmp_path.iterdir()))
    assert (len(result.runs), gist(result), result.problems) == (2, HACK, ())
    assert said(result, "b.csv")

    (tmp_path / "d.csv.gz").write_text("damaged")
    result = review_logs([tmp_path])
    assert gist(result) == HACK
    assert "d.csv.gz" in result.problems[0]


def test_logs_of_the_first_release_open_whole(tmp_path):
    header = "env,episode,step,length,ending,success,reward,term/forward,term/ctrl_cost,term/unexplained\n"
    for number, name in enumerate(["terms.csv", "terms.1.csv"]):
        rows = (f"{number},{n},{10 * n + 10},10,truncated,,{n - 1.0},{n}.0,-1.0,0.0\n" for n in range(30))
        (tmp_path / name).write_text(header + "".join(rows))
    (tmp_path / "terms.2.csv").write_text(header)
    result = review_logs([tmp_path / "terms.csv"])
    assert [run.means["forward"] for run in result.runs] == [tuple(range(30))] * 2
    assert (gist(result), result.unexplained) == ((["ctrl_cost", "forward"], []), 0)
