"""Go back to an earlier point of an episode, to try futures that are not the real one."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from rewardlint.envs.contents import Entry, restore_contents, save_contents
from rewardlint.envs.layers import layers
from rewardlint.envs.simulator import Simulator, Trail, retraced
from rewardlint.envs.snapshots import Slot
from rewardlint.evidence.base import Floats

# Saving or restoring this many objects costs about as much as a step.
OBJECTS_A_STEP = 25


@dataclass(frozen=True, eq=False)
class Rewinding:
    """How an environment can be taken back."""

    # Its contents can be saved. Otherwise the episode is replayed from its seed.
    saved: bool
    # Most steps draw random numbers.
    noisy: bool = False
    # Attributes that `reset` draws and the observation does not show, with values from other episodes.
    secrets: Mapping[Slot, Sequence[Any]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Checkpoint:
    t: int
    seen: Floats
    # The simulator's own view of the last step: observation, info and mask.
    view: tuple[Any, Any, Any]
    trail: Trail
    # The steps at which the real draws were replaced, and by which scenario.
    scenarios: tuple[tuple[int, int], ...]
    contents: list[Entry] | None
    # Where each random generator stood, for a point of the real episode.
    draws: list[Any] | None


class Checkpoints:
    def __init__(self, sim: Simulator, rewinding: Rewinding) -> None:
        self.sim, self.rewinding = sim, rewinding
        self.scenarios: tuple[tuple[int, int], ...] = ()
        self._attributes = [vars(layer) for layer in layers(sim.env)]

    def reset(self, seed: int) -> Floats:
        self.scenarios = ()
        return self.sim.reset(seed)

    def save(self, t: int, seen: Floats) -> Checkpoint:
        sim, contents, draws = self.sim, None, None
        if self.rewinding.saved:
            contents = save_contents(sim.env)
            draws = None if self.scenarios else sim.randomness.positions()
            sim.overhead += 1 + 3 * len(contents) // OBJECTS_A_STEP
        view = (sim.observation, sim.info, sim.mask)
        return Checkpoint(t, seen, view, sim.trail, self.scenarios, contents, draws)

    def resume(self, point: Checkpoint) -> None:
        """Go on with the real episode, from a point of it."""
        self._restore(point)
        if point.draws is not None:
            self.sim.randomness.rewind(point.draws)

    def imagine(self, point: Checkpoint, scenario: int) -> None:
        """Go back, with other draws and other secrets, so that a trial learns nothing of the real ones."""
        self._restore(point)
        self._diverge(point.t, scenario)

    def _diverge(self, t: int, scenario: int) -> None:
        if not self.scenarios:
            for (layer, name), values in self.rewinding.secrets.items():
                self._attributes[layer][name] = copy.deepcopy(values[scenario % len(values)])
        self.sim.randomness.reseed((scenario + t) % 2**32)
        self.scenarios += ((t, scenario),)

    def _restore(self, point: Checkpoint) -> None:
        sim = self.sim
        if point.contents is None:
            self._replay(point)
        else:
            restore_contents(point.contents)
            sim.overhead += 1 + len(point.contents) // OBJECTS_A_STEP
        sim.observation, sim.info, sim.mask = point.view
        sim.trail, self.scenarios = point.trail, point.scenarios

    def _replay(self, point: Checkpoint) -> None:
        seed, actions = retraced(point.trail)
        self.reset(seed)
        diverged = dict(point.scenarios)
        for t, action in enumerate(actions):
            if t in diverged:
                self._diverge(t, diverged[t])
            self.sim.step(action)
