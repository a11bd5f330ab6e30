"""Play episodes again, reading the numbers in `info`, in the environment's attributes and in observations."""

import contextlib
import dis
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from types import FunctionType
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.layers import own_object
from rewardlint.envs.simulator import Actor, OutOfTime, Policy, Simulator
from rewardlint.evidence.base import Floats
from rewardlint.evidence.conduct import Origin, Quantity, Watched
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.lab import Lab

# Longer arrays are grids, images or histories, whose single entries tell a reader nothing.
MAX_ENTRIES = 12
# An observation is read further, since it may be all that there is to go by.
MAX_OBSERVED = 64
# The sum of a longer array of amounts does, such as of cells visited or of shares held, up to this size.
MAX_SUMMED = 4096
# Up to this many entries are more likely a position than amounts.
COORDINATES = 3
# Larger tables and objects hold data or settings, not an episode's state.
MAX_FIELDS = 48
# Far enough for `env.robot.pos[0]`.
DEPTH = 2
_NUMBERS = (float, int, np.floating, np.integer, np.bool_)
_NEVER_STATE = (str, bytes, type, Enum, gym.Space, gym.envs.registration.EnvSpec, type(None))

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
        self._rows: dict[Origin, list[dict[str, float]]] = {"info": [], "attribute": [], "observation": []}

    def start(self, sim: Simulator, seed: int) -> Actor:
        act = self._policy.start(sim, seed)

        def read_and_act(seen: Floats, t: int) -> Any:
            self.read()
            return act(seen, t)

        return read_and_act

    def read(self) -> None:
        parts: dict[Origin, Iterator[tuple[str, Any]]] = {
            "info": ((str(key), value) for key, value in self._sim.info.items()),
            "attribute": ((f"env.{name}", value) for name, value in self._attributes()),
            "observation": iter([("obs", self._sim.observation)]),
        }
        for origin, named in parts.items():
            row: dict[str, float] = {}
            for name, value in named:
                gather_numbers(row, name, value, DEPTH, dotted_keys=origin == "info")
            self._rows[origin].append(row)

    def _attributes(self) -> Iterator[tuple[str, Any]]:
        yield from vars(self._env).items()
        for name, get in list(self._getters.items()):
            try:
                value = get(self._env)
            except Exception:
                value = None
            if isinstance(value, _NUMBERS):
                yield name, value
            else:  # What gives no number may be slow, so it is not asked again.
                del self._getters[name]

    def series(self) -> dict[Quantity, Floats]:
        """Of what is known after some step. The state is known after all: a list's entries come and go."""
        return {
            Quantity(origin, name): np.array([row.get(name, np.nan) for row in rows], float)
            for origin, rows in self._rows.items()
            for name in dict.fromkeys(name for row in rows[1:] for name in row)
            if origin == "info" or all(name in row for row in rows[1:])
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


def gather_numbers(row: dict[str, float], name: str, value: Any, depth: int, dotted_keys: bool) -> None:
    """Add the numbers in `value` to the row, each under the expression that gives it."""
    if isinstance(value, _NUMBERS):
        row[name] = value  # type: ignore[assignment]
    elif isinstance(value, np.ndarray):
        if value.dtype.kind in "fiub":
            _gather_entries(row, name, value)
    elif isinstance(value, tuple | list) and 0 < len(value) <= MAX_FIELDS and _are_numbers(value):
        row[f"len({name})"] = len(value)
        _gather_entries(row, name, np.array(value, float))
    elif type(value).__name__ == "MjData":
        for body in map(value.body, range(1, min(len(value.xpos), MAX_ENTRIES + 1))):
            if body.name:
                _gather_entries(row, f"{name}.body({body.name!r}).xpos", body.xpos)
    elif depth and not isinstance(value, _NEVER_STATE) and not callable(value):
        if isinstance(value, list | set | dict):
            row[f"len({name})"] = len(value)
        for suffix, part in _parts(value, dotted_keys):
            gather_numbers(row, name + suffix, part, depth - 1, dotted_keys)


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, _NUMBERS) for value in values)


def _gather_entries(row: dict[str, float], name: str, array: Any) -> None:
    if array.size == 1:
        row[name] = array.item()
    elif array.ndim == 1 and array.size <= (MAX_OBSERVED if name == "obs" else MAX_ENTRIES):
        row.update((f"{name}[{at}]", entry) for at, entry in enumerate(array.tolist()))
    if COORDINATES < array.size <= MAX_SUMMED and name != "obs" and array.min() >= 0:
        row[f"sum({name})"] = array.sum()


def _parts(value: Any, dotted_keys: bool) -> list[tuple[str, Any]]:
    if isinstance(value, list | tuple):
        return [(f"[{at}]", part) for at, part in enumerate(value)] if len(value) <= MAX_ENTRIES else []
    is_table = isinstance(value, Mapping)
    fields = value if is_table else getattr(value, "__dict__", {})
    if len(fields) > MAX_FIELDS or inspect.ismodule(value):
        return []
    return [
        (f"[{key!r}]" if is_table and not dotted_keys else f".{key}", part) for key, part in fields.items()
    ]


def action_names(env: Any, count: int) -> tuple[str, ...]:
    """From `get_action_meanings`, or a list, table or enum that has "action" in its name."""
    scopes = [vars(env), *map(vars, type(env).__mro__), vars(inspect.getmodule(type(env)) or object)]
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
