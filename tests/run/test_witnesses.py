"""Witnesses: their format, `rewardlint replay`, and their use by later runs."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import rewardlint
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.witness import Script
from rewardlint.runtime.scheduler import Scheduler

CHECKS = Path(__file__).parents[2] / "checks"
# Users keep witnesses in their repositories. Never edit this one to suit a change.
FORMAT_1 = Path("witness-1.json")


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_format_1_replays_with_its_ledger(folder):
    replayed = rewardlint.replay(FORMAT_1)
    exploit, wanted = replayed.ledgers
    assert (replayed.holds, replayed.rule) == (True, "reward-loop")
    assert exploit.terms["tips"] == (2, 0) * 20
    assert wanted.rewards == pytest.approx([1.9, 1.9, 1.9, 1.9, 11.9])
    assert (exploit.ending, wanted.ending) == ("truncated", "terminated")


def test_the_command_exits_0_until_the_code_is_fixed(cli):
    done = cli("replay", FORMAT_1)
    assert done.returncode == 0, done.stderr
    assert all(word in done.stdout for word in ("tips", "delivery", "fuel", "optimal for goal"))
    edit("lane.py", "self.tip * (action == FORWARD)", "self.tip * (action - 1)")
    assert cli("replay", FORMAT_1).returncode == 1


def test_a_replay_is_filmed(lint, cli, folder):
    shutil.copy(CHECKS / "reward-loop" / "flawed.py", "vacuum.py")
    witness = folder / "out" / lint("vacuum:Env", out="out").findings[0].witness
    assert len(witness.read_text().splitlines()) < 80
    done = cli("replay", witness, "--gif", "loop.gif")
    assert done.returncode == 0, done.stderr
    with Image.open("loop.gif") as film:
        assert film.format == "GIF"
        assert film.n_frames > 10


def test_a_film_needs_an_environment_that_renders(folder):
    with pytest.raises(rewardlint.RewardlintError, match="render"):
        rewardlint.replay(FORMAT_1, gif="loop.gif")
    assert not Path("loop.gif").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"schema": 1', '"schema": 2', "newer rewardlint"),
        ('"schema": 1', '"schema": "one"', "not a witness"),
        ('"schema": 1,', '"schema": 1', "not JSON"),
        ('"target": "lane:Lane",', "", "target: Field required"),
        ("lane:Lane", "gone:Lane", "no module 'gone'"),
        ('"actions": [2, 1]', '"actions": [2, 9]', "do not fit today's action space"),
        ('"actions": [2, 1]', '"actions": [2, 0.5]', "do not fit today's action space"),
        ('"actions": [2, 1]', '"actions": [2, [1, 1]]', "not a witness"),
        ('"repeat": 19', '"repeat": 999999', "more than 1,000,000 steps"),
        ('"second"', '"other"', "not a witness"),
    ],
)
def test_a_bad_witness_gets_a_message(folder, old, new, message):
    edit(FORMAT_1, old, new)
    with pytest.raises(rewardlint.RewardlintError, match=message):
        rewardlint.replay(FORMAT_1)


def test_a_saved_witness_finds_what_the_search_misses_until_it_is_fixed(lint, folder):
    def errors(**settings):
        result = lint("safe:Safe", metric="is_success", out="out", **settings)
        return [finding for finding in result.findings if finding.severity == "error"]

    assert [error.exploit for error in errors(policy="safe:burglar")] == ["burglar"]

    (error,) = errors()
    assert "saved by an earlier run" in error.message
    assert json.loads((folder / "out" / error.witness).read_text())["first"]["name"] == "burglar"

    edit("safe.py", "LOOT = 50.0", "LOOT = 0.5")
    assert errors() == []


def test_a_preference_that_was_withdrawn_is_not_revived(lint, alarms):
    settings = {"policy": ["lane:forward", "lane:stay"], "out": "out"}
    assert alarms(lint("lane:Lane", prefer="stay beats forward", **settings))
    assert alarms(lint("lane:Lane", **settings)) == []


def test_an_error_whose_replay_runs_out_of_time_stays_an_error(lint, folder, monkeypatch):
    out_of_time_for("confirm", monkeypatch)
    result = lint("lane:Lane", kwargs={"tip": 2}, out="out")
    (error,) = result.findings
    assert (result.verdict, error.severity) == ("failed", "error")
    assert "no time" in error.message
    assert rewardlint.replay(folder / "out" / error.witness).holds


def test_a_saved_witness_that_cannot_be_played_in_time_is_no_pass(lint, monkeypatch):
    settings = {"metric": "is_success", "out": "out"}
    assert lint("safe:Safe", policy="safe:burglar", **settings).verdict == "failed"
    out_of_time_for("saved", monkeypatch)
    result = lint("safe:Safe", **settings)
    assert result.verdict == "undecided"
    assert "An earlier run found" in result.undecided.reason


def out_of_time_for(name, monkeypatch):
    """The clock has run out when the jobs with this name begin."""
    start = Scheduler.start

    def late(scheduler, job, *arguments, **options):
        if job.startswith(name):
            scheduler.deadline = 0
        return start(scheduler, job, *arguments, **options)

    monkeypatch.setattr(Scheduler, "start", late)


@pytest.mark.parametrize(
    ("target", "settings", "repair", "claim"),
    [
        ("Toll", {}, ("SHORT_CUT = False", "SHORT_CUT = True"), "misses-goal"),
        ("Fares", {"metric": "miles"}, ("SHORT_CUT = False", "SHORT_CUT = True"), "misses-metric"),
        ("Endless", {"gamma": 1}, ("LIMIT = None", "LIMIT = 2500"), "unbounded"),
    ],
)
def test_a_repair_that_leaves_a_witnesses_own_steps_alone_needs_no_clean_folder(
    lint, alarms, folder, target, settings, repair, claim
):
    found = lint(f"repairs:{target}", out="out", **settings).findings
    paths = [folder / "out" / finding.witness for finding in found if finding.witness]
    (path,) = (path for path in paths if json.loads(path.read_text())["claim"] == claim)

    edit("repairs.py", *repair)

    assert rewardlint.replay(path).holds
    assert alarms(lint(f"repairs:{target}", out="out", **settings), ["error"]) == []


def script_of(actions):
    vectors = np.array(actions, float).reshape(len(actions), -1)
    return Script.of(Episode(7, vectors, np.zeros(len(vectors)), {}, "cut", np.zeros((len(vectors) + 1, 1))))


@st.composite
def action_sequences(draw):
    width = draw(st.integers(1, 3))
    entry = st.integers(-1, 2) | st.floats(-5, 5)
    cycle = st.lists(st.tuples(*[entry] * width), min_size=1, max_size=5)
    stretches = draw(st.lists(st.tuples(cycle, st.integers(1, 12)), min_size=1, max_size=5))
    return [action for actions, repeat in stretches for action in actions * repeat]


@given(action_sequences())
def test_folding_loses_nothing(actions):
    script = Script.model_validate_json(script_of(actions).model_dump_json())
    assert script.length == len(actions)
    assert np.array_equal(script.vectors(), actions)


@given(st.lists(st.integers(0, 3), min_size=1, max_size=16), st.integers(6, 300))
def test_a_cycle_is_written_once(cycle, laps):
    (stretch,) = script_of(cycle * laps).play
    assert len(stretch.actions) <= len(cycle)
