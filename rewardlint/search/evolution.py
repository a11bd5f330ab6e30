"""Evolve small feedback policies for an objective.

Mutations come in several kinds and on every scale, so nothing needs tuning to the environment:
sparse ones find plain controllers, dense ones find gaits, and recombination refines both.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.envs.actions import Actions
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Aim, Episode
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.objectives import Objective, race
from rewardlint.probes.policies import Basis, Linear
from rewardlint.search.regulators import Plant, regulators

POPULATION = 18
PARENTS = 4
# The part of the budget kept for choosing among the finalists.
FINAL_RACE = 0.15
# A search may stop after this many generations in which one policy stayed the best.
PATIENCE = 12


@dataclass(frozen=True)
class Quest:
    name: str
    aim: Aim
    description: str
    objective: Objective


def search(
    lab: Lab, quest: Quest, basis: Basis, guides: Sequence[Trial], experience: Sequence[Episode], steps: int
) -> list[Trial]:
    """It starts from earlier behaviours, the user's among them, and from regulators fitted to experience."""
    actions, rng = lab.sim.actions, lab.rng
    stop = lab.spent + steps * (1 - FINAL_RACE)
    blank = np.zeros((actions.outputs, basis.size))
    population = [_as_linear(guide, basis, actions) for guide in guides] + [blank]
    if quest.objective.metric:
        # The baselines kept only the held action that is best for the reward.
        held = actions.scores(actions.candidates[:POPULATION])
        population += [np.column_stack([blank[:, :-1], bias]) for bias in held]
    if plant := Plant.fit(experience, basis, actions):
        population += regulators(plant, experience)
    room = min(steps // (8 * quest.objective.cap(lab.bench.cap)), 2 * POPULATION)
    population += _plain_controllers(blank, rng)[:room]

    finalists: list[Floats] = []
    unchanged = 0
    while True:
        before = lab.spent
        policies = [Linear(basis, weights) for weights in population]
        # Further seeds for the better half are worth it only while there are generations to spare.
        order = race(lab, policies, quest.objective, steps // 14, keep=2 * PARENTS)
        parents = [population[index] for index in order[:PARENTS]]
        unchanged = unchanged + 1 if finalists and parents[0] is finalists[-1] else 0
        finalists.append(parents[0])
        if lab.spent + (lab.spent - before) / 2 > stop or unchanged >= PATIENCE or not lab.has_time():
            break
        children = [_child(parents, rng) for _ in range(POPULATION - PARENTS - 1)]
        population = [*parents, np.mean(parents, axis=0), *children]

    recent = finalists[-6:]
    last = {id(weights): weights for weights in [*parents, np.mean(recent, axis=0), *recent]}
    policies = [Linear(basis, weights) for weights in last.values()]
    winner = policies[race(lab, policies, quest.objective, int(steps * FINAL_RACE))[0]]
    return lab.trial(winner, quest.name, "search", quest.aim, quest.description)


def _as_linear(guide: Trial, basis: Basis, actions: Actions) -> Floats:
    """The guide's own weights, or the linear policy that imitates it best."""
    if isinstance(guide.policy, Linear):
        return guide.policy.weights
    episodes = guide.behaviour.episodes[:8]
    inputs = np.nan_to_num(basis.expand(np.vstack([episode.observations[:-1] for episode in episodes])))
    wanted = actions.scores(np.vstack([episode.actions for episode in episodes]))
    ridge = np.diag([1e-3 * len(inputs)] * (basis.size - 1) + [1e-9])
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
