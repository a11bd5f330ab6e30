"""Try every action from the same state, and learn from that which action is idle."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from rewardlint.envs.actions import BoxActions
from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Noise, Scripted, repeating

Fork = tuple[Episode, ...]

FORKS = 20
LONGEST_LEAD = 24
MOST_ACTIONS = 27
# Long enough for a delayed effect, such as a delivery, to show.
HELD_STEPS = 8
# An action is idle if it moves things, or stands off the middle, by less than this share of the usual.
CLEARLY_LESS = 0.2
# Two actions are opposites if their effects point this nearly against each other.
OPPOSED_COSINE = -0.7


def try_forks(lab: Lab, steps: int) -> tuple[Fork, ...]:
    """Forks are made by replaying a seed and its actions, which needs no snapshot."""
    candidates = lab.sim.actions.candidates[:MOST_ACTIONS]
    if lab.sim.actions.continuous:
        candidates = candidates[np.linspace(0, len(candidates) - 1, 3).astype(int)]
    forks: list[Fork] = []
    stop = lab.spent + steps
    for index in range(FORKS):
        if lab.spent + len(candidates) > stop or not lab.has_time():
            break
        seed = lab.search_seed()
        longest = min(LONGEST_LEAD, (stop - lab.spent) // (2 * len(candidates)))
        lead = lab.play(Noise(hold=1 + index % 4), seed, 1 + int(lab.rng.integers(longest + 1))).actions[:-1]
        fork = [lab.play(Scripted(np.vstack([lead, last])), seed, len(lead) + 1) for last in candidates]
        if all(len(episode) == len(lead) + 1 for episode in fork):
            forks.append(tuple(fork))
    return tuple(forks)


def describe_actions(lab: Lab, forks: Sequence[Fork]) -> ActionFacts:
    actions = lab.sim.actions
    if isinstance(actions, BoxActions):
        return ActionFacts(True, actions.low, actions.high, actions.bounded, actions.zero)
    # Where a mask replaced an action, the fork no longer shows what that action does.
    tried = actions.candidates[:MOST_ACTIONS]
    forks = [fork for fork in forks if np.array_equal([episode.actions[-1] for episode in fork], tried)]
    if not forks:
        return ActionFacts(False, actions.low, actions.high)
    seen = np.array([[episode.observations[-2:] for episode in fork] for fork in forks])
    scale = np.vstack([fork[0].observations for fork in forks] + list(seen[:, :, 1])).std(axis=0)
    steered = (np.ptp(seen[:, :, 1], axis=1) > 0).any(axis=0)
    # Forks by actions by observation entries.
    moves = (seen[:, :, 1] - seen[:, :, 0])[..., steered] / scale[steered]
    idle = next((at for at in _idle_guesses(lab, forks, moves, steered) if at is not None), None)
    if idle is None:
        return ActionFacts(False, actions.low, actions.high)
    opposites = _opposites(moves, forks, idle) if tried.shape[1] == 1 else []
    pairs = tuple((int(tried[a, 0]), int(tried[b, 0])) for a, b in opposites)
    return ActionFacts(False, actions.low, actions.high, idle=tried[idle], opposites=pairs)


def _idle_guesses(lab: Lab, forks: Sequence[Fork], moves: Floats, steered: Bools) -> Iterator[int | None]:
    """The surest first, and each only when asked for, since one of them takes steps."""
    yield _stillest(moves)
    yield _cost_free(forks)
    yield _none_of_it(lab, moves, steered)
    yield _middle(moves)


def _clear_minimum(sizes: Floats, share: float = CLEARLY_LESS) -> int | None:
    least = int(sizes.argmin())
    others = np.delete(sizes, least)
    return least if len(others) and sizes[least] < share * np.percentile(others, 75) else None


def _stillest(moves: Floats) -> int | None:
    # The bar is higher here, since walking into a nearby wall moves little too.
    return _clear_minimum(np.minimum(np.abs(moves), 1).sum(axis=2).mean(axis=0), CLEARLY_LESS / 2)


def _cost_free(forks: Sequence[Fork]) -> int | None:
    """The one action for which some term is always zero, while it is not for any other."""
    for name in sorted({name for fork in forks for episode in fork for name in episode.terms}):
        paid = np.array([[episode.term(name)[-1] != 0 for episode in fork] for fork in forks]).mean(axis=0)
        if (paid == 0).sum() == 1 and (paid[paid > 0] > 0.5).all() and (paid > 0).any():
            return int(paid.argmin())
    return None


def _none_of_it(lab: Lab, moves: Floats, steered: Bools) -> int | None:
    """Where the actions are growing amounts, such as orders, the first: if holding it changes nothing."""
    steps = np.diff(moves.mean(axis=0), axis=0)
    if len(steps) < 2 or not ((steps > 0).all(axis=0) | (steps < 0).all(axis=0)).any():
        return None
    held = lab.play(repeating(lab.sim.actions.candidates[0]), lab.search_seed(), HELD_STEPS)
    return 0 if len(held) > 1 and not np.ptp(held.observations[:, steered], axis=0).any() else None


def _middle(moves: Floats) -> int | None:
    """Coasting: the action whose effect lies midway between the others'."""
    offsets = np.abs(moves - moves.mean(axis=1, keepdims=True)).sum(axis=2)
    return _clear_minimum(np.median(offsets, axis=0)) if moves.shape[1] >= 3 else None


def _opposites(moves: Floats, forks: Sequence[Fork], idle: int) -> list[tuple[int, int]]:
    pushes = (moves - moves[:, [idle]]).transpose(1, 0, 2).reshape(moves.shape[1], -1)
    if not pushes.any():
        rewards = np.array([[episode.rewards[-1] for episode in fork] for fork in forks])
        pushes = (rewards - rewards[:, [idle]]).T
    pushes = pushes / np.maximum(np.linalg.norm(pushes, axis=1, keepdims=True), 1e-12)
    return [(a, b) for a, b in combinations(range(len(pushes)), 2) if pushes[a] @ pushes[b] < OPPOSED_COSINE]
