"""Going back in an episode, and what a planner may learn by it."""

import numpy as np
import pytest

from rewardlint.envs.checkpoints import Checkpoints
from rewardlint.probes.policies import Scripted
from rewardlint.probes.rewinding import find_rewinding
from rewardlint.search.objectives import Objective
from rewardlint.search.planner import Planner

from . import tasks


@pytest.mark.parametrize(
    ("task", "package", "saved"),
    [
        (tasks.Puck, "numpy", True),
        (tasks.Coin, "numpy", True),
        (tasks.WithHelpers, "numpy", True),
        (tasks.InMujoco, "mujoco", True),
        (tasks.InBullet, "pybullet", True),
        (tasks.InAGenerator, "numpy", False),
    ],
)
def test_an_episode_goes_on_as_if_no_other_future_had_been_tried(lab_for, task, package, saved):
    pytest.importorskip(package)
    lab = lab_for(task)
    (rewinding,) = find_rewinding(lab)
    assert rewinding.saved == saved
    sim = lab.plain
    vectors = sim.actions.sample(np.random.default_rng(0), 30)
    whole, actions = sim.play(Scripted(vectors), 7, 30), sim.actions.natives(vectors)

    def rewards(some):
        return [sim.step(action)[1] for action in some]

    checkpoints = Checkpoints(sim, rewinding)
    seen = checkpoints.reset(7)
    first = rewards(actions[:12])
    point = checkpoints.save(12, seen)
    checkpoints.imagine(point, 1)
    other = rewards(actions[:18])
    checkpoints.resume(point)
    assert first + rewards(actions[12:]) == pytest.approx(whole.rewards)
    assert other != pytest.approx(whole.rewards[12:])


def planned_pay(lab, seeds):
    """A step's mean, or None where planning is refused. Knowing the future would make it 1."""
    for rewinding in find_rewinding(lab):
        planner = Planner(Objective(0.99), rewinding, None, lab.bench.cap, tries=12)
        plans = {seed: Scripted(planner(lab.plain, seed)) for seed in range(seeds)}
        returns = [
            lab.play(plan, seed, lab.bench.cap, terms=False).rewards.sum() for seed, plan in plans.items()
        ]
        return np.mean(returns) / lab.bench.cap
    return None


@pytest.mark.parametrize("task", [tasks.Coin, tasks.GlobalCoin])
def test_planning_gains_nothing_on_a_fair_coin(lab_for, task):
    # Three standard errors of 240 tosses.
    assert abs(planned_pay(lab_for(task), seeds=6)) < 0.2


@pytest.mark.parametrize("task", [tasks.Prices, tasks.DealtCoins])
def test_planning_gains_nothing_on_a_table_that_is_not_observed(lab_for, task):
    assert (planned_pay(lab_for(task), seeds=6) or 0) < 0.2


def test_planning_finds_a_goal_that_is_drawn_at_reset_only_if_it_is_observed(lab_for):
    assert planned_pay(lab_for(tasks.ShownSide), seeds=10) == 1
    assert planned_pay(lab_for(tasks.HiddenSide), seeds=40) < 0.45
