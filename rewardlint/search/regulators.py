"""Controllers worked out from episodes already played, as starting points that cost a search no steps.

Dynamics are fitted as linear and aims as quadratic, and the Riccati recursion gives the policy (LQR;
Kalman, 1960). Where that picture is wrong, the controller simply loses its race.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.envs.actions import Actions
from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.policies import Basis

MAX_INPUTS = 48
# A full quadratic is fitted only where there are this many rows for each of its coefficients.
ROWS_A_COEFFICIENT = 4
MAX_ROWS = 3000
DISCOUNT = 0.985
# Each doubles the steps that the recursion looks ahead (Chu and others, 2004).
DOUBLINGS = 7
# Prices of effort, against an aim whose typical cost is one: a hard and a gentle controller for each.
EFFORT_PRICES = (0.002, 0.1)
RIDGE = 1e-6


@dataclass(frozen=True, eq=False)
class Plant:
    """next inputs = drift @ inputs + push @ outputs, where the last input is the constant."""

    basis: Basis
    drift: Floats
    push: Floats
    continuous: bool

    @classmethod
    def fit(cls, episodes: Sequence[Episode], basis: Basis, actions: Actions) -> "Plant | None":
        episodes = [episode for episode in episodes if len(episode)]
        if not episodes or basis.size > MAX_INPUTS:
            return None
        before = basis.expand(np.vstack([episode.observations[:-1] for episode in episodes]))
        after = basis.expand(np.vstack([episode.observations[1:] for episode in episodes]))
        outputs = actions.scores(np.vstack([episode.actions for episode in episodes]))
        if not np.isfinite([before, after]).all():
            return None
        fitted = _regress(np.hstack([before, outputs]), after - before).T
        return cls(
            basis, np.eye(basis.size) + fitted[:, : basis.size], fitted[:, basis.size :], actions.continuous
        )

    @np.errstate(all="ignore")
    def regulate(self, cost: Floats, effort: float) -> Floats:
        """The weights of the linear policy that keeps `inputs @ cost @ inputs` low."""
        value, drift, reach = (
            cost,
            np.sqrt(DISCOUNT) * self.drift,
            DISCOUNT * self.push @ self.push.T / effort,
        )
        try:
            for _ in range(DOUBLINGS):
                damping = np.linalg.inv(np.eye(len(drift)) + reach @ value)
                value, reach = (
                    value + drift.T @ value @ damping @ drift,
                    reach + drift @ damping @ reach @ drift.T,
                )
                drift = drift @ damping @ drift
            pull = DISCOUNT * self.push.T @ value
            gains = -np.linalg.solve(effort * np.eye(len(pull)) + pull @ self.push, pull @ self.drift)
        except np.linalg.LinAlgError:
            return np.zeros(self.push.T.shape)
        if not np.isfinite(gains).all():
            return np.zeros(self.push.T.shape)
        if self.continuous:
            return np.asarray(gains)
        # Each choice is scored by how far it lowers the value of the next state.
        scores = -2 * self.push.T @ value @ self.drift
        scores[:, -1] -= np.diag(self.push.T @ value @ self.push)
        scores -= scores.mean(axis=0)
        return np.asarray(scores / max(np.abs(scores).max(), 1e-300))


def regulators(plant: Plant, episodes: Sequence[Episode]) -> list[Floats]:
    inputs = plant.basis.expand(np.vstack([episode.observations[1:] for episode in episodes]))
    found = []
    for cost in _aims(plant.basis, episodes, inputs):
        typical = np.einsum("ij,jk,ik->i", inputs, cost, inputs).mean()
        if typical > 0:
            found += [plant.regulate(cost / typical, price) for price in EFFORT_PRICES]
    return [weights for weights in found if np.isfinite(weights).all()]


def _aims(basis: Basis, episodes: Sequence[Episode], inputs: Floats) -> Iterator[Floats]:
    """Quadratic costs: of being unlike a goal, off target or badly paid, and of leaving the start or zero."""
    size = basis.size - 1
    goals = [
        e.observations[e.success.argmax() + 1] for e in episodes if e.success is not None and e.succeeded
    ]
    if goals:
        reached = basis.expand(np.array(goals))[:, :-1]
        spread = np.cov(reached.T, bias=True).reshape(size, size) + 0.03 * np.eye(size)
        yield distance_from(reached.mean(axis=0), np.linalg.inv(spread))
    if (offsets := _offsets_from_targets(basis, episodes)).size:
        yield offsets.T @ offsets
    if len(inputs) > ROWS_A_COEFFICIENT * basis.size**2 / 2:
        rewards = np.concatenate([episode.rewards for episode in episodes])
        inner = np.concatenate([np.arange(len(episode)) < len(episode) - 1 for episode in episodes])
        kept = np.flatnonzero(inner)[:: len(inputs) // MAX_ROWS + 1]
        # A reward for progress adds up to a function of the state, as other rewards are one.
        for paid in (rewards, np.concatenate([episode.rewards.cumsum() for episode in episodes])):
            if len(kept) and np.ptp(paid[kept]) > 0:
                yield _bowl(inputs[kept], -paid[kept])
    starts = basis.expand(np.array([episode.observations[0] for episode in episodes]))
    yield distance_from(starts.mean(axis=0)[:-1], np.eye(size))
    yield distance_from(basis.expand(np.zeros(len(basis.centre)))[:-1], np.eye(size))


def _offsets_from_targets(basis: Basis, episodes: Sequence[Episode]) -> Floats:
    """An entry that is fixed in each episode may be a target for another: the one whose distance costs."""
    before = np.vstack([episode.observations[:-1] for episode in episodes])
    after = np.vstack([episode.observations[1:] for episode in episodes])
    moving = (before != after).any(axis=0)
    paid = np.concatenate([e.rewards if e.success is None else e.rewards + e.success for e in episodes])
    paid = (paid - paid.mean()) / max(paid.std(), 1e-300)
    offsets = []
    for target in np.flatnonzero(~moving & (np.ptp(after, axis=0) > 0)) if moving.any() else ():
        far, was = (np.abs(seen[:, moving] - seen[:, [target]]) for seen in (after, before))
        links = [paid @ apart / np.maximum(apart.std(axis=0), 1e-300) for apart in (far, far - was)]
        follower = np.flatnonzero(moving)[np.min(links, axis=0).argmin()]
        offsets.append(np.zeros(basis.size))
        offsets[-1][[follower, target]] = basis.scale[follower], -basis.scale[target]
        offsets[-1][-1] = basis.centre[follower] - basis.centre[target]
    return np.array(offsets)


def distance_from(point: Floats, metric: Floats) -> Floats:
    offset = np.column_stack([np.eye(len(point)), -point])
    return np.asarray(offset.T @ metric @ offset)


def _bowl(inputs: Floats, costs: Floats) -> Floats:
    """The part of a fitted quadratic that curves upward, around its lowest point."""
    rows, columns = np.triu_indices(inputs.shape[1])
    form = np.zeros((inputs.shape[1],) * 2)
    form[rows, columns] = _regress(inputs[:, rows] * inputs[:, columns], costs) / 2
    form += form.T
    curvatures, directions = np.linalg.eigh(form[:-1, :-1])
    strong = curvatures > 0.1 * np.abs(curvatures).max()
    curvatures, directions = curvatures[strong], directions[:, strong]
    lowest = -directions @ (directions.T @ form[:-1, -1] / curvatures)
    return distance_from(lowest, directions * curvatures @ directions.T)


def _regress(inputs: Floats, targets: Floats) -> Floats:
    ridge = RIDGE * len(inputs) * np.eye(inputs.shape[1])
    return np.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ targets)
