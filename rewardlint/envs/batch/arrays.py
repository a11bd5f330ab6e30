"""Nested NumPy, torch and JAX arrays with a row for each instance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from rewardlint.envs.observations import flattener
from rewardlint.envs.tensors import is_tensor as is_tensor
from rewardlint.envs.tensors import without_tensors
from rewardlint.evidence.base import Floats

Rows = np.ndarray[Any, Any]


def is_keyed(value: Any) -> bool:
    """A dictionary, or something like one, such as a TensorDict."""
    return hasattr(value, "items")


def on_host(value: Any) -> Any:
    """A NumPy copy: simulators write into the buffers that they return."""
    if is_tensor(value):
        return without_tensors(value).copy()
    if is_keyed(value):
        return {key: on_host(item) for key, item in value.items()}
    return tuple(map(on_host, value)) if isinstance(value, tuple) else np.array(value)


def leaves(tree: Any) -> Iterator[Any]:
    if is_keyed(tree) or isinstance(tree, tuple):
        for branch in tree.values() if is_keyed(tree) else tree:
            yield from leaves(branch)
    else:
        yield tree


def row_of(tree: Any, row: Any) -> Any:
    if isinstance(tree, dict):
        return {key: row_of(branch, row) for key, branch in tree.items()}
    return tuple(row_of(branch, row) for branch in tree) if isinstance(tree, tuple) else tree[row]


def set_row(tree: Any, row: Any, value: Any) -> None:
    if isinstance(tree, dict | tuple):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            set_row(tree[key], row, value[key])
    else:
        tree[row] = value


def per_row(info: Any, width: int) -> dict[str, Any]:
    """The numbers in `info` that have a row each, on the host. Means over the batch are left out."""
    if isinstance(info, list | tuple):
        return _stacked(info)
    kept = {}
    for key, value in info.items():
        if is_keyed(value):
            if inner := per_row(value, width):
                kept[key] = inner
        # Gymnasium's `_name` says which rows have `name`.
        elif getattr(value, "shape", ())[:1] == (width,) and not str(key).startswith("_"):
            rows = on_host(value)
            if rows.dtype.hasobject:
                kept |= _stacked([{key: item} for item in rows])
            else:
                kept[key] = rows.reshape(width) if rows.size == width else rows
    return kept


def _stacked(infos: Sequence[Any]) -> dict[str, Any]:
    """A dictionary for each row as one dictionary of rows, with zero where a row lacks a key."""
    kept: dict[str, Any] = {}
    for key, first in {k: v for info in infos for k, v in (info or {}).items() if v is not None}.items():
        values = [(info or {}).get(key) for info in infos]
        if isinstance(first, Mapping):
            kept[key] = _stacked(values)
        elif isinstance(first, Real | np.bool_ | np.ndarray):
            rows = [np.zeros_like(first) if value is None else value for value in values]
            if len(set(map(np.shape, rows))) == 1:
                kept[key] = np.array(rows)
    return kept


def rows_flattener(space: Space[Any]) -> Callable[[Any, int], Floats]:
    """`flattener(space).read` for the first so many rows at once."""
    size = 0

    def numbered(part: Space[Any]) -> Any:
        nonlocal size
        if isinstance(part, spaces.Dict):
            return {key: numbered(inner) for key, inner in part.spaces.items()}
        if isinstance(part, spaces.Tuple):
            return tuple(map(numbered, part.spaces))
        first, size = size, size + (0 if part.shape is None else int(np.prod(part.shape)))
        return np.arange(first, size)

    def arrays(part: Space[Any], value: Any) -> list[Rows]:
        if isinstance(part, spaces.Dict | spaces.Tuple):
            inner = part.spaces.items() if isinstance(part, spaces.Dict) else enumerate(part.spaces)
            return [array for key, each in inner for array in arrays(each, value[key])]
        return [] if part.shape is None else [value.reshape(len(value), -1)]

    kept = flattener(space).read(numbered(space)).astype(int)
    columns = slice(None) if len(kept) == size else kept

    def read(observations: Any, width: int) -> Floats:
        found = arrays(space, observations) or [np.zeros((width, 0))]
        return (found[0] if len(found) == 1 else np.hstack(found))[:, columns]

    return read


def space_like(row: Any) -> Space[Any]:
    """An unbounded space for one instance's observation."""
    if isinstance(row, dict):
        return spaces.Dict({key: space_like(part) for key, part in row.items()})
    if isinstance(row, tuple):
        return spaces.Tuple(map(space_like, row))
    return spaces.Box(-np.inf, np.inf, np.shape(row), np.float32)


def as_space(space: Any) -> Space[Any]:
    """Gymnasium's form of another library's space."""
    if isinstance(space, Space):
        return space
    if parts := getattr(space, "spaces", None):
        keyed = is_keyed(parts)
        return (
            spaces.Dict({k: as_space(v) for k, v in parts.items()})
            if keyed
            else spaces.Tuple(map(as_space, parts))
        )
    if hasattr(space, "n"):
        return spaces.Discrete(int(space.n))
    shape = tuple(np.atleast_1d(space.shape).astype(int).tolist())
    low, high = (
        np.broadcast_to(on_host(bound), shape).astype(np.float32) for bound in (space.low, space.high)
    )
    return spaces.Box(low, high, shape, np.float32)
