"""UCT agrees with dynamic programming."""

import gymnasium as gym
import numpy as np
import pytest

import rewardlint
from rewardlint.envs.target import Recipe
from rewardlint.probes.lab import Bench, Lab
from rewardlint.probes.policies import Noise
from rewardlint.search.objectives import Objective
from rewardlint.search.optimisers.tree import Tree, grow

GAMMA = 0.9


def maze(seed, branches):
    """A factory for a random process of four layers of three states, with a table."""
    rng = np.random.default_rng(seed)

    def outcomes(state):
        layer = state // 3 + 1
        targets = 3 * min(layer, 4) + rng.permutation(3)[: len(branches)]
        reward = float(rng.integers(10)) if layer <= 4 else 0.0
        return [(chance, int(to), reward, layer >= 4) for chance, to in zip(branches, targets, strict=True)]

    class Maze(gym.Env):
        action_space, observation_space = gym.spaces.Discrete(3), gym.spaces.Discrete(15)
        P = {state: {action: outcomes(state) for action in range(3)} for state in range(15)}  # noqa: RUF012

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            self.state = 0
            return 0, {}

        def step(self, action):
            listed = self.P[self.state][action]
            _, self.state, reward, terminated = listed[int(self.np_random.random() >= branches[0])]
            return self.state, reward, terminated, False, {}

    return Maze


def planned(target, steps):
    lab = Lab(Bench(Recipe(target), GAMMA), "tree", seconds=900)
    tree = Tree(lab.sim.actions.candidates, hold=1, observant=True, guide=Noise())
    grow(lab, tree, Objective(GAMMA), steps)
    return lab, tree


def regret(lab, tree, solved, episodes):
    """By the optimal Q-values, what the tree's choices give up."""
    lost = 0.0
    for episode in lab.score(tree, range(episodes)):
        for t, (seen, action) in enumerate(zip(episode.observations, episode.actions, strict=False)):
            state = str(int(seen[0]))
            lost += GAMMA**t * (solved.values[state] - solved.q_values[state][str(int(action[0]))])
    return lost / episodes


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("branches", [(1.0,), (0.6, 0.4)], ids=["deterministic", "stochastic"])
def test_more_search_approaches_the_optimum(seed, branches):
    target = maze(seed, branches)
    solved = rewardlint.solve(target, gamma=GAMMA, config=False)
    early, late = (regret(*planned(target, steps), solved, episodes=100) for steps in (30, 40_000))
    assert late < 0.03 * solved.start_value < early
