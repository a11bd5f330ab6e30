import csv
import errno
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import Attachments
from rewardlint.reports.csv_files import EPISODES_IN_STEPS
from rewardlint.reports.folder import write_folder


def contents(folder):
    return {
        file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()
    }


def read_rows(file, **wanted):
    with file.open(encoding="utf-8-sig", newline="") as text:
        return [row for row in csv.DictReader(text) if wanted.items() <= row.items()]


def test_the_csv_files_agree_with_each_other(samples, tmp_path):
    write_folder(samples.report(samples.flawed(), samples.noisy(3, 2, steps=9), samples.broken()), tmp_path)
    steps = read_rows(tmp_path / "steps.csv", behaviour="finish")
    (episode,) = read_rows(tmp_path / "episodes.csv", behaviour="finish")
    summary = read_rows(tmp_path / "summary.csv", behaviour="finish")
    assert sum(float(row["reward"]) for row in steps) == pytest.approx(17.2) == float(episode["return"])
    assert sum(float(row["return"]) for row in summary) == pytest.approx(17.2)
    assert (steps[-1]["step"], steps[-1]["term/goal"], steps[-1]["term/time"]) == ("7", "10.0", "-0.1")
    assert (
        steps[0]["term/feet_air_time_tracking_error_penalty_0"]
        == episode["term/feet_air_time_tracking_error_penalty_0"]
        == ""
    )
    assert len(read_rows(tmp_path / "episodes.csv", behaviour="pace")) == 7
    assert len(read_rows(tmp_path / "steps.csv", behaviour="pace")) == 100 * EPISODES_IN_STEPS


def test_an_episode_that_broke_on_its_first_step_is_written(samples, tmp_path):
    empty = (samples.episode({"time": []}, ending="fault"),)
    behaviours = tuple(replace(each, episodes=empty) for each in samples.flawed().attachments.behaviours)
    write_folder(samples.report(samples.flawed(attachments=Attachments(behaviours))), tmp_path)
    assert read_rows(tmp_path / "steps.csv") == []
    assert [row["ending"] for row in read_rows(tmp_path / "episodes.csv")] == ["fault"] * 3


def test_a_review_writes_its_training_curves(samples, tmp_path):
    write_folder(samples.report(samples.review()), tmp_path)
    first, *_, last = read_rows(tmp_path / "training.csv")
    assert (first["success"], last["term/spin"]) == ("", "9.0")
    assert read_rows(tmp_path / "summary.csv", term="spin")[0]["early_mean"] == "1.0"


def test_no_cell_is_a_formula_and_negative_numbers_stay_numbers(samples, tmp_path):
    write_folder(
        samples.report(samples.flawed(samples.awkward_name, pace='@SUM(1,"2")', target="-x")), tmp_path
    )
    for name in ("steps.csv", "episodes.csv", "summary.csv"):
        rows = read_rows(tmp_path / name)
        signed = {cell for row in rows for cell in (*row, *row.values()) if cell.startswith(tuple("=+-@"))}
        assert signed
        assert all(float(cell) < 0 for cell in signed)
        assert '\'@SUM(1,"2")' in {row["behaviour"] for row in rows}


def test_a_second_run_keeps_witnesses_and_other_files(samples, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for result in (samples.review(), samples.flawed(), samples.flawed()):
        write_folder(samples.report(result), tmp_path)
    before = contents(tmp_path)
    write_folder(samples.report(samples.sound(attachments=Attachments())), tmp_path)
    after = contents(tmp_path)
    assert after["report.json"] != before["report.json"]
    assert all(after[name] == before[name] for name in ("notes.txt", "witnesses/reward-loop.json"))


@pytest.mark.parametrize("name", ["report.html", "report.json", "summary.csv", "witnesses/reward-loop.json"])
def test_a_file_that_is_not_ours_is_never_replaced(samples, tmp_path, name):
    (tmp_path / "witnesses").mkdir()
    (tmp_path / name).write_text('{"schema": 1, "mine": true}')
    before = contents(tmp_path)
    with pytest.raises(RewardlintError, match="not written by rewardlint"):
        write_folder(samples.report(samples.flawed()), tmp_path)
    assert contents(tmp_path) == before


def test_a_file_in_place_of_the_folder_gets_a_message(samples, tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(RewardlintError, match="another folder with --out"):
        write_folder(samples.report(samples.flawed()), tmp_path / "out")


def test_a_full_disk_leaves_the_last_report_whole(samples, tmp_path, monkeypatch):
    write_folder(samples.report(samples.flawed()), tmp_path)
    before = contents(tmp_path)

    def fill_up(descriptor):
        if os.fstat(descriptor).st_size > 3e4:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(RewardlintError, match="No space left"):
        write_folder(samples.report(samples.flawed("near")), tmp_path)
    assert contents(tmp_path) == before


def test_dying_midway_leaves_the_last_report_whole(samples, tmp_path):
    write_folder(samples.report(samples.flawed()), tmp_path)
    before = contents(tmp_path)
    script = """
import os, pathlib
from rewardlint.reports import folder, json_file
os.fsync = lambda descriptor: os.fstat(descriptor).st_size > 3e4 and os._exit(9)
folder.write_folder(json_file.load_report(pathlib.Path("report.json")), pathlib.Path())
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == 9
    assert before.items() <= contents(tmp_path).items()
