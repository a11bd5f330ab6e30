"""Play episodes again, reading the numbers in `info`, in the environment's attributes and in observations."""

import contextlib
import dis
import inspect
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType
from typing import Any, get_args

import gymnasium as gym
import numpy as np

from rewardlint.envs.batch.instance import Instance
from rewardlint.envs.layers import own_object
from rewardlint.envs.simulator import Actor, OutOfTime, Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.conduct import Origin, Quantity, Watched
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab
from rewardlint.probes.numbers_held import NUMBERS, numbers_in

# Of each origin. A fleet of objects can hold thousands.
MAX_QUANTITIES = 300

Getter = Callable[[Any], Any]


@dataclass(frozen=True)
class Rerun:
    behaviour: str
    policy: Policy
    seed: int
    steps: int


@dataclass(frozen=True)
class Readings:
    # By behaviour, and then by seed.
    episodes: dict[str, dict[int, Watched]] = field(default_factory=dict)
    # What the environment calls its discrete actions, if it says.
    action_names: tuple[str, ...] = ()


def watch(lab: Lab, reruns: Sequence[Rerun], is_worth_calling: Callable[[str], bool]) -> Readings:
    """As many as time allows. The verdict is already in, so a failure here only costs the description.

    `is_worth_calling` picks, by name, the methods whose results are read like attributes.
    """
    episodes: dict[str, dict[int, Watched]] = {}
    names: tuple[str, ...] = ()
    with contextlib.suppress(OutOfTime, RewardlintError):
        sim = lab.sim
        env = own_object(sim.env)
        names = () if sim.actions.continuous else action_names(env, sim.actions.outputs)
        getters = _getters(type(env), is_worth_calling)
        for rerun in reruns:
            watcher = _Watcher(rerun.policy, sim, getters)
            episode = sim.play(watcher, rerun.seed, rerun.steps)
            if not episode.fault:
                watcher.read()
                episodes.setdefault(rerun.behaviour, {})[rerun.seed] = Watched(episode, watcher.series())
    return Readings(episodes, names)


class _Watcher:
    """A policy that reads every quantity before each of its steps."""

    def __init__(self, policy: Policy, sim: Simulator, getters: Mapping[str, Getter]) -> None:
        self._policy, self._sim, self._getters = policy, sim, dict(getters)
        self._env = own_object(sim.env)
        self._readings = 0
        self._columns: dict[Origin, dict[str, array[float]]] = {
            origin: defaultdict(lambda: array("d")) for origin in get_args(Origin)
        }

    def start(self, sim: Simulator, seed: int) -> Actor:
        act = self._policy.start(sim, seed)

        def read_and_act(seen: Floats, t: int) -> Any:
            self.read()
            return act(seen, t)

        return read_and_act

    def read(self) -> None:
        parts: dict[Origin, Iterable[tuple[Any, Any]]] = {
            "info": self._sim.info.items(),
            "attribute": ((f"env.{name}", value) for name, value in self._attributes()),
            "observation": [("obs", self._sim.observation)],
        }
        for origin, named in parts.items():
            columns = self._columns[origin]
            for name, value in numbers_in(named, dotted_keys=origin == "info").items():
                if name in columns or len(columns) < MAX_QUANTITIES:
                    self._padded(columns[name]).append(value)
        self._readings += 1

    def _padded(self, column: "array[float]") -> "array[float]":
        if len(column) < self._readings:
            column.extend([np.nan] * (self._readings - len(column)))
        return column

    def _attributes(self) -> Iterator[tuple[str, Any]]:
        if isinstance(self._env, Instance):
            yield from ((name, getattr(self._env, name, None)) for name in self._env.batch.attribute_names())
        else:
            yield from list(getattr(self._env, "__dict__", {}).items())
        for name, get in list(self._getters.items()):
            try:
                value = get(self._env)
            except Exception:
                value = None
            if isinstance(value, NUMBERS):
                yield name, value
            else:  # What gives no number may be slow, so it is not asked again.
                del self._getters[name]

    def series(self) -> dict[Quantity, Floats]:
        """Of what is known after some step. The state is known after all: a list's entries come and go."""
        found = {
            Quantity(origin, name): np.array(self._padded(column))
            for origin, columns in self._columns.items()
            for name, column in columns.items()
        }
        return {
            quantity: values
            for quantity, values in found.items()
            if (np.any if quantity.origin == "info" else np.all)(np.isfinite(values[1:]))
        }


def _getters(kind: type, is_worth_calling: Callable[[str], bool]) -> dict[str, Getter]:
    """The class's own properties, and such methods as `net_worth(self)`, if their code assigns nothing."""
    getters: dict[str, Getter] = {}
    for name, member in inspect.getmembers(kind):
        function = member.fget if isinstance(member, property) else member if is_worth_calling(name) else None
        if inspect.isfunction(function) and not hasattr(gym.Env, name) and _only_reads(function):
            getters[name] = function
    return getters


def _only_reads(function: FunctionType) -> bool:
    operations = {each.opname for each in dis.get_instructions(function)}
    return function.__code__.co_argcount == 1 and operations.isdisjoint({"STORE_ATTR", "STORE_SUBSCR"})


def action_names(env: Any, count: int) -> tuple[str, ...]:
    """From `get_action_meanings`, or a list, table or enum that has "action" in its name."""
    scopes = [
        getattr(env, "__dict__", {}),
        *map(vars, type(env).__mro__),
        vars(inspect.getmodule(type(env)) or object),
    ]
    found = [value for scope in scopes for name, value in scope.items() if "action" in name.lower()]
    with contextlib.suppress(Exception):
        found.insert(0, env.get_action_meanings())
    for table in found:
        if isinstance(table, type) and issubclass(table, Enum):
            table = {member.value: member.name for member in table}
        elif isinstance(table, list | tuple):
            table = dict(enumerate(table))
        if isinstance(table, dict) and table.keys() == set(range(count)):
            names = tuple(table[at] for at in range(count))
            if all(isinstance(name, str) for name in names):
                return names
    return ()
