"""The numbers that an environment's values hold, by the names that its author would write."""

import contextlib
import inspect
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.tensors import is_tensor, without_tensors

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
NUMBERS = (float, int, np.floating, np.integer, np.bool_)
_NEVER_STATE = (str, bytes, type, Enum, gym.Space, gym.envs.registration.EnvSpec, type(None))


def numbers_in(named: Iterable[tuple[Any, Any]], dotted_keys: bool) -> dict[str, float]:
    """Each under the expression that gives it. `info` has nested keys joined by dots."""
    row: dict[str, float] = {}
    for name, value in named:
        # An environment may hold anything, and what cannot be looked into has nothing to tell.
        with contextlib.suppress(Exception):
            _gather(row, str(name), value, DEPTH, dotted_keys)
    return row


def _gather(row: dict[str, float], name: str, value: Any, depth: int, dotted_keys: bool) -> None:
    if isinstance(value, NUMBERS):
        row[name] = float(value)
    elif isinstance(value, np.ndarray):
        if value.dtype.kind in "fiub":
            _gather_entries(row, name, value)
    elif is_tensor(value):
        if value.numel() <= MAX_SUMMED:
            _gather(row, name, without_tensors(value), depth, dotted_keys)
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
            _gather(row, name + suffix, part, depth - 1, dotted_keys)


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, NUMBERS) for value in values)


def _gather_entries(row: dict[str, float], name: str, entries: Any) -> None:
    if entries.size == 1:
        row[name] = entries.item()
    elif entries.ndim == 1 and entries.size <= (MAX_OBSERVED if name == "obs" else MAX_ENTRIES):
        row.update((f"{name}[{at}]", entry) for at, entry in enumerate(entries.tolist()))
    if COORDINATES < entries.size <= MAX_SUMMED and name != "obs" and entries.min() >= 0:
        row[f"sum({name})"] = entries.sum()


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
