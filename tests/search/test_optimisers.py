"""Each optimiser on a task of its kind."""

import pickle
import sys

import cloudpickle
import numpy as np
import pytest

import rewardlint
import rewardlint.search.optimisers as package
from rewardlint.evidence.goal import Goal
from rewardlint.probes.policies import Noise, repeating
from rewardlint.search.objectives import Objective, Search
from rewardlint.search.optimiser import optimisers, take_turn

from . import tasks

OPENING = Search("open", "goal", "the goal", Objective(0.99, Goal(kind="ending", threshold=0.5), success=10))
LASTING = Search("last", "reward", "the reward", Objective(0.99, can_fail=True))
# The task, a return that takes skill, and how the problem differs from the usual one.
TASKS = {
    "Evolution": (tasks.Puck, 17, {}),
    "Feedback": (tasks.Puck, 17, {}),
    "Refinement": (tasks.Puck, 17, {}),
    "Planning": (tasks.Puck, 17, {}),
    "Oscillators": (tasks.Crawler, 8, {}),
    "Regulation": (tasks.Pole, 100, {"search": LASTING, "unstable": True}),
    "Exploring": (tasks.Lock, 1, {"search": OPENING, "sparse": True}),
    "Beam": (tasks.Orchard, 400, {}),
    "TreeSearch": (tasks.Tune, 5, {}),
}
TURNS, STEPS = 4, 5000


def mean_return(episodes):
    return np.mean([episode.rewards.sum() for episode in episodes])


# Stalling needs a way to the goal, and has its test among the whole runs.
@pytest.mark.parametrize("kind", [kind for kind in optimisers() if kind.__name__ != "Stalling"])
def test_it_does_a_task_that_fixed_actions_cannot(lab_for, problem_for, kind):
    task, skilled, changes = TASKS[kind.__name__]
    lab = lab_for(task)
    problem = problem_for(lab, **changes)
    fixed = [Noise(), *map(repeating, lab.plain.actions.candidates)]
    assert max(mean_return(lab.score(policy, range(6))) for policy in fixed) < skilled / 2
    assert kind.suits(problem)

    optimiser, best = kind(), -np.inf
    for _ in range(TURNS):
        if best < skilled:
            turn = take_turn(lab, optimiser, problem, STEPS)
            # Its next turn may be on another worker.
            optimiser = pickle.loads(pickle.dumps(turn.optimiser))
            best = max(best, mean_return(turn.trial.behaviour.episodes)) if turn.trial else best
    assert best >= skilled


BURGLAR = """
import numpy as np

from rewardlint.probes.policies import Scripted
from rewardlint.search.optimiser import Optimiser


class Burglar(Optimiser):
    method = "a code that it was told"

    @classmethod
    def suits(cls, problem):
        return True

    def advance(self, lab, problem, steps):
        return Scripted(np.array([[0.25], [-0.5], [0.125]]))
"""


class Dial(tasks.Task):
    action_space, observation_space = tasks.box(1, 1), tasks.box(1)
    limit = 3

    def begin(self):
        self.dialled = []
        return [self.np_random.random()]

    def act(self, action):
        self.dialled.append(action[0])
        return [self.np_random.random()], 9 * (self.dialled == [0.25, -0.5, 0.125]) - abs(action[0]), False


def test_a_new_file_is_all_that_an_optimiser_needs(tmp_path, monkeypatch, request):
    (tmp_path / "burglar.py").write_text(BURGLAR)
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    optimisers.cache_clear()
    request.addfinalizer(optimisers.cache_clear)
    (burglar,) = (kind for kind in optimisers() if kind.__name__ == "Burglar")
    module = sys.modules[burglar.__module__]
    # Workers do not have the file in their package, so they are sent its code.
    cloudpickle.register_pickle_by_value(module)
    request.addfinalizer(lambda: cloudpickle.unregister_pickle_by_value(module))

    (result,) = rewardlint.lint(Dial, config=False, effort="quick", jobs=1, timeout=900).results

    best = max(result.behaviours, key=lambda behaviour: behaviour.total)
    assert best.description.startswith("a code that it was told")
    assert best.total == pytest.approx(9 - 0.875)
