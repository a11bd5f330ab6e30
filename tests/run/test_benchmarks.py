"""The benchmarks' own bookkeeping. Nothing here lints a task of benchmarks/skill/, which must stay unseen."""

import importlib
import runpy
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
FLAW = {"expect": ["reward-loop"], "severity": "error", "folder": BENCHMARKS}
SOUND = {"expect": []}


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module


@pytest.mark.parametrize(
    ("case", "verdict", "missed"),
    [
        (SOUND, "passed", set()),
        (SOUND, "undecided", {"decided"}),
        (SOUND, "incomplete", {"ran", "decided", "no_false_error", "no_false_warning"}),
        (FLAW, "undecided", {"caught", "named", "focused", "gated"}),
        (FLAW, "passed", {"caught", "named", "focused", "gated", "no_false_pass"}),
    ],
)
def test_silence_is_marked_by_its_verdict(script, tmp_path, case, verdict, missed):
    accuracy = script("accuracy")
    held = accuracy.marks(case, {"verdict": verdict, "findings": []}, tmp_path)
    assert {measure for measure, met in held.items() if not met} == missed
    assert bool(accuracy.below_floors([held])) == bool(missed)


@pytest.mark.parametrize("labels", ["skill/flaws.toml", "skill/tuned/flaws.toml"])
def test_every_planted_flaw_still_fits_its_task(script, tmp_path, labels):
    accuracy = script("accuracy")
    for case in accuracy.labelled(BENCHMARKS / labels):
        path = accuracy.planted(case, tmp_path)["folder"] / case["target"].partition(":")[0]
        assert any(text in path.read_text() for text in case["culprit"])
        env = runpy.run_path(str(path))["Env"]()
        env.reset(seed=0)
        assert env.step(env.action_space.sample())[0] in env.observation_space


@pytest.mark.parametrize("path", sorted(BENCHMARKS.glob("skill/**/*.py")), ids=lambda path: path.stem)
def test_each_expert_beats_idling_and_random_actions(script, monkeypatch, path):
    skill = script("skill")
    monkeypatch.setattr(skill, "FIGURE_EPISODES", 2)
    task = skill.measured(path)
    assert task.good > task.poor + 1


def test_a_plan_that_happens_to_chatter_is_not_blamed_on_the_reward(lint, alarms):
    assert alarms(lint(f"{BENCHMARKS}/skill/tuned/booster.py:Env", effort="default", jobs=2)) == []
