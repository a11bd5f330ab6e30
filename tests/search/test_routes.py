"""Openings: they are made again for a missed goal, and never with knowledge of a draw."""

import numpy as np
import pytest

from rewardlint.envs.checkpoints import Rewinding
from rewardlint.evidence.goal import Goal
from rewardlint.probes.policies import Scripted
from rewardlint.search.objectives import Objective
from rewardlint.search.optimisers.beam import BeamRoute
from rewardlint.search.planner import Planner

from . import tasks

PAID_ENDING = Objective(0.99, Goal(kind="ending", threshold=0.5), can_fail=True)


def mean_return(lab, opening, seeds, objective=PAID_ENDING, insists=False):
    cap = lab.bench.cap
    planner = Planner(objective, Rewinding(saved=True), None, cap, 4, opening=opening, insists=insists)
    plans = {seed: Scripted(planner(lab.plain, seed)) for seed in range(seeds)}
    return np.mean([lab.play(plan, seed, cap, terms=False).rewards.sum() for seed, plan in plans.items()])


def test_a_beam_gains_nothing_on_a_coin_that_is_seldom_tossed(lab_for, problem_for):
    lab = lab_for(tasks.RareCoin)
    route = BeamRoute(2000, problem_for(lab).basis, 1, lab.bench.cap)
    # Knowing the tosses would earn 40. This is three standard errors of 160 of them.
    assert abs(mean_return(lab, route, 20, Objective(0.99))) < 10


class Sides(tasks.LastToss):
    def toss(self):
        return 1


def second_thought(planner, sim, seed):
    return np.array([[float(planner.effort > 1)]])


@pytest.mark.parametrize(("insists", "earned"), [(False, -1), (True, 1)])
def test_an_opening_that_misses_the_goal_is_made_again(lab_for, insists, earned):
    assert mean_return(lab_for(Sides), second_thought, 3, insists=insists) == earned


def test_an_episode_that_met_a_draw_is_not_taken_back(lab_for):
    assert abs(mean_return(lab_for(tasks.LastToss), second_thought, 100, insists=True)) < 0.3
