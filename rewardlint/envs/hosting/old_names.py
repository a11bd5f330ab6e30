"""Names and defaults that libraries have removed since much public code was written."""

import collections
import collections.abc
import functools
import math
import random
import sys
from typing import Any

import gymnasium as gym
import numpy as np

from rewardlint.envs.hosting.hooks import after_import
from rewardlint.envs.tracebacks import is_users

NUMPY = {
    "float": float, "int": int, "object": object, "str": str, "complex": complex, "bool8": np.bool_,
    "float_": np.float64, "int0": np.intp, "Inf": np.inf, "Infinity": np.inf, "infty": np.inf,
    "PINF": np.inf, "NINF": -np.inf, "NaN": np.nan, "NAN": np.nan, "product": np.prod, "alltrue": np.all,
    "round_": np.round, "mat": np.asmatrix, "asscalar": np.ndarray.item, "in1d": np.isin,
    "row_stack": np.vstack, "math": math,
}  # fmt: skip
WRAPPERS = {"FrameStack": "FrameStackObservation", "GrayScaleObservation": "GrayscaleObservation"}


def restore_old_names() -> None:
    for name, value in NUMPY.items():
        vars(np).setdefault(name, value)
    for name in ("Callable", "Iterable", "Mapping", "MutableMapping", "Sequence"):
        vars(collections).setdefault(name, getattr(collections.abc, name))
    for old, new in WRAPPERS.items():
        vars(gym.wrappers).setdefault(old, getattr(gym.wrappers, new))
    gym.Wrapper.__getattr__ = _through_wrapper  # type: ignore[attr-defined]
    transform: Any = gym.wrappers.TransformObservation.__init__
    transform.__defaults__ = transform.__defaults__ or (None,)
    random.sample = functools.partial(_sample_of_a_set, random.sample)
    after_import("pandas", _pandas)


def _through_wrapper(wrapper: Any, name: str) -> Any:
    """Before Gymnasium 1.0, a wrapper had all the attributes of what it wraps."""
    if name != "env" and not name.startswith("_") and is_users(sys._getframe(1).f_code.co_filename):
        return wrapper.env.get_wrapper_attr(name)
    raise AttributeError(f"{type(wrapper).__name__!r} object has no attribute {name!r}")


def _sample_of_a_set(sample: Any, population: Any, *arguments: Any, **options: Any) -> Any:
    is_set = isinstance(population, collections.abc.Set)
    return sample(tuple(population) if is_set else population, *arguments, **options)


def _pandas(pandas: Any) -> None:
    def append(frame: Any, other: Any, **options: Any) -> Any:
        is_rows = isinstance(other, pandas.DataFrame) or isinstance(frame, pandas.Series)
        rows = other if is_rows else pandas.DataFrame(other if isinstance(other, list) else [other])
        return pandas.concat([frame, rows], **options)

    fill = pandas.DataFrame.fillna

    @functools.wraps(fill)
    def fillna(frame: Any, *arguments: Any, method: str | None = None, **options: Any) -> Any:
        if method is None:
            return fill(frame, *arguments, **options)
        return (frame.ffill if method in ("ffill", "pad") else frame.bfill)(**options)

    for kind in (pandas.DataFrame, pandas.Series):
        kind.append, kind.fillna = append, fillna
