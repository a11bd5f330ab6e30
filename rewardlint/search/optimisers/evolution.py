"""Evolve small feedback policies for an objective.

Mutations come in several kinds and on every scale, so nothing needs tuning to the environment:
sparse ones find plain controllers, dense ones find gaits, and recombination refines both.
"""

from collections.abc import Sequence

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.base import Floats
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Basis, Linear, Planned
from rewardlint.search.optimiser import Optimiser, Problem
from rewardlint.search.racing import race
from rewardlint.search.regulators import Plant, regulators

POPULATION = 18
PARENTS = 4
# The part of a turn that is kept for choosing among the finalists.
FINAL_RACE = 0.15
# A turn ends after this many generations in which one policy stayed the best.
PATIENCE = 12
IMITATED_STEPS = 200
IMITATED_EPISODES = 3


class Evolution(Optimiser):
    method = "an evolved linear policy"
    refines = versatile = True
    appetite = 1.5
    parents: Sequence[Floats] = ()

    @classmethod
    def suits(cls, problem: Problem) -> bool:
        return problem.search.aim != "stall"

    def advance(self, lab: Lab, problem: Problem, steps: int) -> Policy:
        basis, objective, rng = problem.basis, problem.objective, lab.rng
        stop = lab.spent + steps * (1 - FINAL_RACE)
        population = [*self.parents, *(_as_linear(lab, guide, basis) for guide in problem.guides)]
        population += _newcomers(lab, problem, steps, first=not self.parents)
        finalists: list[Floats] = []
        unchanged = 0
        while True:
            before = lab.spent
            policies = [Linear(basis, weights) for weights in population]
            # Further seeds for the better half are worth it only while there are generations to spare.
            order = race(lab, policies, objective, steps // 10, keep=2 * PARENTS)
            parents = [population[index] for index in order[:PARENTS]]
            unchanged = unchanged + 1 if finalists and parents[0] is finalists[-1] else 0
            finalists.append(parents[0])
            if lab.spent + (lab.spent - before) / 2 > stop or unchanged >= PATIENCE or not lab.has_time():
                break
            children = [_child(parents, rng) for _ in range(max(POPULATION, lab.plain.width) - PARENTS - 1)]
            population = [*parents, np.mean(parents, axis=0), *children]

        recent = finalists[-6:]
        last = list(
            {id(weights): weights for weights in [*parents, np.mean(recent, axis=0), *recent]}.values()
        )
        order = race(lab, [Linear(basis, weights) for weights in last], objective, int(steps * FINAL_RACE))
        self.parents = [last[index] for index in order[:PARENTS]]
        return Linear(basis, self.parents[0])


def _newcomers(lab: Lab, problem: Problem, steps: int, first: bool) -> list[Floats]:
    actions = lab.plain.actions
    blank = np.zeros((actions.outputs, problem.basis.size))
    room = min(steps // (6 * problem.objective.cap(lab.bench.cap)), 2 * POPULATION)
    found = _plain_controllers(blank, lab.rng)[:room]
    if not first:
        return found
    if problem.objective.metric:
        # The baselines kept only the held action that is best for the reward.
        held = actions.scores(actions.candidates[:POPULATION])
        found += [np.column_stack([blank[:, :-1], bias]) for bias in held]
    plant = Plant.fit(problem.experience, problem.basis, actions)
    return [blank, *(regulators(plant, problem.experience) if plant else ()), *found]


def _as_linear(lab: Lab, guide: Policy, basis: Basis) -> Floats:
    """The guide's own weights, or the linear policy that imitates it best."""
    if isinstance(guide, Linear):
        return guide.weights
    seeds = list(guide.plans) if isinstance(guide, Planned) else lab.bench.scoring_seeds(IMITATED_EPISODES)
    plays = [(guide, seed) for seed in seeds]
    episodes = lab.play_batch(plays, min(lab.bench.cap, IMITATED_STEPS), terms=False)
    seen = np.vstack([episode.observations[: len(episode)] for episode in episodes])
    inputs = np.nan_to_num(basis.expand(seen), posinf=0, neginf=0)
    wanted = lab.plain.actions.scores(np.vstack([episode.actions[: len(episode)] for episode in episodes]))
    ridge = np.diag([1e-3 * len(inputs) + 1e-9] * (basis.size - 1) + [1e-9])
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ wanted).T


def _plain_controllers(blank: Floats, rng: np.random.Generator) -> list[Floats]:
    """Policies in which one input drives one output, taking turns with dense random ones."""
    controllers = []
    for at in rng.permutation(blank.size)[: 2 * POPULATION]:
        for sign in (1, -1):
            controllers.append(blank.copy())
            controllers[-1].flat[at] = sign * 10 ** rng.uniform(0, 0.7)
        controllers.append(_dense_noise(blank, rng))
    return controllers


def _dense_noise(like: Floats, rng: np.random.Generator) -> Floats:
    return np.asarray(10 ** rng.uniform(-1.3, 0.4) * rng.standard_normal(like.shape) / np.sqrt(like.shape[1]))


def _child(parents: Sequence[Floats], rng: np.random.Generator) -> Floats:
    first, second = (parents[int(len(parents) * rng.random() ** 2)] for _ in range(2))
    child, kind = first.copy(), rng.random()
    size = max(float(np.linalg.norm(first)) / np.sqrt(len(first)), 0.3)
    if kind < 0.3:
        child += 0.5 * size * _dense_noise(first, rng)
    elif kind < 0.55:
        child.flat[rng.integers(child.size)] += rng.choice((-1, 1)) * size * 10 ** rng.uniform(-1, 0.3)
    elif kind < 0.68:
        child[:, :-1] *= 2 ** rng.uniform(-1.5, 2)
    elif kind < 0.76:
        # Small weights are mostly noise, which keeps a controller off its target.
        child[np.abs(child) < rng.random() * np.abs(child).max(axis=1, keepdims=True)] = 0
    elif kind < 0.88:
        rows = rng.random(len(child)) < 0.5
        child[rows] = second[rows]
        if np.array_equal(child, first) or np.array_equal(child, second):
            child = first + second * rng.random()
    else:
        child = np.mean(parents, axis=0) + 1.5 * np.std(parents, axis=0) * rng.standard_normal(child.shape)
    return child
