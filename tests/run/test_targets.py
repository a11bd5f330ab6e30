"""Every form of target, and a clear message for each that cannot be linted."""

import runpy
import shutil

import gymnasium as gym
import pytest

import rewardlint


def longest(result):
    return max(behaviour.length for behaviour in result.behaviours)


@pytest.mark.parametrize(
    ("target", "limit"),
    [
        ("lane:Lane", 40),
        ("lane:make_lane", 40),
        ("lane.py:Lane", 40),
        ("some folder/street.py:Lane", 40),
        ("town.street:Lane", 40),
        ("town/street.py:Lane", 40),
        ("lane:Lane-v0", 17),
        ("lane:ListedLane", 17),
    ],
)
def test_a_named_target(lint, alarms, folder, target, limit):
    for place in ("some folder", "town"):
        (folder / place).mkdir()
        shutil.copy("lane.py", folder / place / "street.py")
    (folder / "town" / "__init__.py").touch()
    result = lint(target)
    assert result.target == target
    assert {"delivery", "fuel"} <= {term.name for term in result.terms}
    assert longest(result) == limit
    assert alarms(result) == []


@pytest.mark.parametrize(("form", "limit"), [("class", 40), ("factory", 12), ("instance", 9), ("wrapped", 8)])
def test_an_object(lint, monkeypatch, form, limit):
    monkeypatch.setattr(gym, "register", lambda *arguments, **options: None)
    lane = runpy.run_path("lane.py")["Lane"]
    targets = {
        "class": lane,
        "factory": lambda: lane(limit=12),
        "instance": lane(limit=9),
        "wrapped": gym.wrappers.TimeLimit(lane(), 8),
    }
    result = lint(targets[form])
    assert longest(result) == limit
    assert max(behaviour.total for behaviour in result.behaviours) == pytest.approx(9.5)


def test_a_registered_id_takes_arguments(lint):
    result = lint("FrozenLake-v1", kwargs={"is_slippery": False})
    assert result.model.start_value == pytest.approx(0.99**5)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("nowhere:Env", "no module 'nowhere'"),
        ("nowhere.py:Env", "no file nowhere.py"),
        ("lane:Lanes", "Did you mean Lane?"),
        ("lane.py", "Name one, as in lane.py:"),
        ("CartPol-v1", "Did you mean: `CartPole`"),
        ("broken:LIMIT", "not a gymnasium.Env"),
        ("broken:NotAnEnv", "lacks `reset()` or `step(action)`"),
        ("broken:NoSpaces", "has no action_space"),
        ("broken:TextActions", "Actions of type Text are not supported"),
        ("broken:NeedsArguments", """--kwargs '{"size": "..."}'"""),
    ],
)
def test_a_bad_target_gets_a_message(lint, target, message):
    with pytest.raises(rewardlint.RewardlintError) as raised:
        lint(target)
    assert message in str(raised.value)
    assert 'File "' not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("NoReturn", "return"),
        ("LosesItsKeys", "observation"),
        ("Grows", "observation"),
        ("SeveralSuccesses", "success"),
    ],
)
def test_a_slip_in_step_is_not_called_our_bug(lint, name, cause):
    with pytest.raises(rewardlint.RewardlintError, match=cause) as raised:
        lint(f"broken:{name}")
    assert "bug in rewardlint" not in str(raised.value)


def test_an_unknown_argument_is_named(lint):
    with pytest.raises(rewardlint.RewardlintError, match="unexpected keyword argument 'tips'"):
        lint("lane:Lane", kwargs={"tips": 1})


@pytest.mark.parametrize(
    "target", ["broken:FailsInInit", "broken:FailsInReset", "broken:FailsInStep", "bad:Env"]
)
def test_an_exception_shows_only_the_users_frames(lint, folder, target):
    (folder / "bad.py").write_text("import broken\n\nbroken.look_up()\n")
    with pytest.raises(rewardlint.RewardlintError, match="KeyError: 'calibration'") as raised:
        lint(target)
    frames = [line for line in str(raised.value).splitlines() if 'File "' in line]
    assert len(frames) == 2
    assert all(str(folder) in frame for frame in frames)
    assert frames[-1].endswith("in look_up")


def test_the_command_exits_2_on_a_bad_target(cli, folder):
    done = cli("run", "broken:NoSpaces", "--effort=quick", "--jobs=1")
    assert done.returncode == 2
    assert (done.stdout + done.stderr).count("def make_env") == 1
    assert "Traceback" not in done.stderr
    assert not (folder / "rewardlint-report").exists()
