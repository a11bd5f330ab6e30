from dataclasses import replace

import pytest

from rewardlint.envs.target import Recipe
from rewardlint.probes.baselines import first_look, wander
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.policies import Basis, repeating
from rewardlint.probes.rewinding import find_rewinding
from rewardlint.search.objectives import Objective, Search
from rewardlint.search.optimiser import Problem


@pytest.fixture
def lab_for():
    labs = []

    def make(task, episodes=6):
        labs.append(Lab(Bench(Recipe(task), episodes=episodes, cap=task.limit), "test", seconds=900))
        return labs[-1]

    yield make
    for lab in labs:
        lab.close()


@pytest.fixture
def problem_for():
    """The search for the reward, with nothing found so far."""

    def make(lab, **changes):
        experience = wander(lab, 1000)
        problem = Problem(
            search=Search("best", "reward", "the reward", Objective(0.99), share=1.0),
            actions=first_look(lab, 200).actions,
            basis=Basis.fit(experience, [0] * experience[0].observations.shape[1]),
            guides=[repeating(lab.plain.actions.candidates[0])],
            finisher=None,
            arrival=0,
            longest=lab.bench.cap,
            experience=experience,
            rewinding=next(iter(find_rewinding(lab)), None),
            batched=False,
            sparse=False,
            unstable=False,
            worthwhile=0.0,
            turn=2,
        )
        return replace(problem, **changes)

    return make
