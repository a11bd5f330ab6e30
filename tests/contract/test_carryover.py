"""What outlives an episode: a leak, or something that is meant to."""

import linecache
import shutil
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import rewardlint
from rewardlint.envs.target import Recipe
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.carryover import find_carryover
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.policies import Noise, repeating

_spec = spec_from_file_location("ferries", Path(__file__).with_name("carrying.py"))
ferries = sys.modules["ferries"] = module_from_spec(_spec)
_spec.loader.exec_module(ferries)

WRAPPINGS = {
    "bare": lambda env: env,
    "tiny": lambda env: gym.wrappers.TransformReward(env, lambda reward: 1e-6 * reward),
    "huge": lambda env: gym.wrappers.TransformReward(env, lambda reward: 1e6 * reward),
    "checked": lambda env: gym.wrappers.OrderEnforcing(gym.wrappers.PassiveEnvChecker(env)),
    "normalised": lambda env: gym.wrappers.NormalizeReward(gym.wrappers.RecordEpisodeStatistics(env)),
}


def carryover(make, policies=(repeating(np.ones(1)), Noise(), repeating(np.zeros(1))), cap=50):  # noqa: B008
    lab = Lab(Bench(Recipe(make), episodes=3, cap=cap), "test", 900)
    trials = [lab.trial(policy, "played", "baseline", "random", "")[0] for policy in policies]
    return find_carryover(lab, trials, 1500)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    ("name", "kept", "line"),
    [
        ("FirstLanding", "greeted", "greeted = False"),
        ("InAHelper", "hold.bilge", "self.bilge = 0, 0.0"),
        ("InAListOfHelpers", "buoys.", "passed = False"),
        ("OnTheClass", "OnTheClass.charted", "charted = set()"),
        ("InTheModule", "ferries.VISITS", "VISITS = {}"),
        ("ClockRunsOn", "t", "t = 0"),
        ("ClockCharges", "hours", "self.hours = 0"),
        ("ReadBeforeReset", "behind", "self.behind = self.at"),
        ("PilesUp", "rocks", "self.rocks = []"),
    ],
)
def test_a_leak_is_traced_to_its_variable(name, kept, line, wrapping):
    leak = carryover(lambda: WRAPPINGS[wrapping](getattr(ferries, name)())).leak
    assert leak.kept and all(each.startswith(kept) for each in leak.kept)
    assert line in linecache.getline(leak.origin.file, leak.origin.line)
    assert leak.shared == (name in ("OnTheClass", "InTheModule"))
    assert not leak.may_be_meant


def test_a_leak_that_no_variable_shows_is_still_one():
    assert carryover(ferries.InAClosure).leak.kept == ()


def test_a_number_that_is_set_as_an_episode_ends_may_be_meant():
    assert carryover(ferries.Record).leak.may_be_meant


@pytest.mark.parametrize("name", ["Ferry", "Logbook", "SeededGenerator", "Moored"])
def test_books_that_change_no_reward_are_nothing(name):
    found = carryover(getattr(ferries, name))
    assert (found.leak, found.schedule, found.curriculum, found.generators) == (None, None, None, ())


@pytest.mark.parametrize("wrapper", [gym.wrappers.NormalizeReward, ferries.Standardised])
def test_running_statistics_are_no_leak_and_no_curriculum(wrapper):
    found = carryover(lambda: wrapper(ferries.Ferry()))
    assert (found.leak, found.curriculum, found.schedule) == (None, None, None)


def test_a_wrapper_that_forgets_the_last_action_leaks():
    assert carryover(lambda: ferries.Steadied(ferries.Ferry())).leak.kept == ("Steadied.helm",)


def test_a_generator_that_the_seed_does_not_reach_is_named():
    found = carryover(ferries.OwnGenerator)
    assert (found.leak, found.generators) == (None, ("tide.rng",))


@pytest.mark.parametrize("name", ["Timetable", "Rota"])
def test_taking_turns_is_a_schedule_with_no_later_stage(name):
    found = carryover(getattr(ferries, name))
    assert (found.leak, found.curriculum) == (None, None)
    assert found.schedule is not None


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    ("name", "variable", "first", "at_least"),
    [
        ("Seasoned", "crossings", 0, 5000),
        ("Annealed", "strokes", 0, 1000),
        ("Promoted", "shore", 5, 8),
        ("PromotedAtOnce", "shore", 5, 8),
        ("PromotedOnLanding", "shore", 5, 8),
        ("OutOfCharts", "crossings", 0, 29),
    ],
)
def test_a_curriculum_is_followed_to_its_last_stage(name, variable, first, at_least, wrapping):
    found = carryover(lambda: WRAPPINGS[wrapping](getattr(ferries, name)()))
    assert found.leak is None
    assert list(found.curriculum.later) == [variable]
    assert found.curriculum.first[variable] == first
    assert found.curriculum.later[variable] >= at_least


def test_a_reused_physics_engine_is_no_leak():
    pytest.importorskip("Box2D")
    assert carryover("BipedalWalker-v3", (Noise(), Noise(20)), cap=120).leak is None


def test_a_flaw_of_the_last_stage_fails_the_run_with_a_witness(lint):
    result = lint("carrying:Seasoned")
    (error,) = (finding for finding in result.findings if finding.severity == "error")
    assert error.message.startswith("Late in training (`crossings` = ")
    assert result.rules["reset-leak"] == "passed"
    assert rewardlint.replay(Path("out", error.witness)).holds


def test_a_leak_on_the_class_has_a_witness_until_it_is_repaired(lint):
    (error,) = (finding for finding in lint("carrying:OnTheClass").findings if finding.severity == "error")
    assert (error.rule, error.excerpt.split("#")[0].strip()) == ("reset-leak", "charted = set()")
    assert rewardlint.replay(Path("out", error.witness)).holds
    source = Path("carrying.py")
    repair = "    def embark(self):\n        self.charted = set()"
    source.write_text(source.read_text().replace("    charted = set()", repair))
    assert not rewardlint.replay(Path("out", error.witness)).holds


@pytest.mark.parametrize("name", ["WornByAll", "OnlyOne"])
def test_a_leak_is_found_where_no_two_instances_start_alike(lint, name):
    assert [f.rule for f in lint(f"carrying:{name}").findings if f.severity == "error"] == ["reset-leak"]


def test_instances_that_differ_by_themselves_show_no_leak():
    lab = Lab(Bench(Recipe(ferries.Unrepeatable), cap=50), "test", 900)
    assert find_carryover(lab, lab.trial(Noise(), "random", "baseline", "random", ""), 1500, False) is None


@pytest.mark.parametrize("rule", ["invalid-reward", "missing-truncation", "reset-leak"])
@pytest.mark.parametrize("example", ["flawed", "repaired"])
def test_a_witness_of_the_first_release_still_tells_the_twins_apart(lint, rule, example):
    shutil.copy(Path(__file__).parents[2] / "checks" / rule / f"{example}.py", "example.py")
    witness = Path(__file__).with_name("data") / f"{rule}-0.1.0.json"
    assert rewardlint.replay(witness).holds == (example == "flawed")


def test_a_crash_in_an_instances_thirtieth_episode_is_an_error(lint):
    (error,) = (finding for finding in lint("carrying:OutOfCharts").findings if finding.severity == "error")
    replayed = rewardlint.replay(Path("out", error.witness))
    assert error.rule == "invalid-reward" and replayed.holds and "episode 30," in replayed.summary


def test_a_pin_that_names_nothing_is_refused(lint):
    with pytest.raises(RewardlintError, match=r"no variable 'crosings'.*crossings"):
        lint("carrying:Logbook", pin={"crosings": 3})
