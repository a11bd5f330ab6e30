"""Terms that an environment reports itself: declared, in `info`, or as a vector reward."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from rewardlint.envs.tensors import is_tensor
from rewardlint.evidence.base import Floats
from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.terms import words

DECLARED_KEY = "reward_terms"
# Rewards are often summed or returned in float32, whose every operation is off by up to 6e-8.
ROUNDING = 2e-6
# With fewer distinct steps for each weight than this, a fit can be exact by chance.
STEPS_PER_WEIGHT = 3
# Checked before calling `number`, which costs more than the rest of reading a term.
SCALARS = frozenset({float, int, np.float64, np.float32})

Sample = tuple[Any, Mapping[str, Any]]


def number(value: Any) -> float:
    """A scalar's value, a vector's sum, and NaN for anything else."""
    try:
        return float(value.sum() if isinstance(value, np.ndarray) else value)
    except (TypeError, ValueError, OverflowError):
        is_vector = isinstance(value, list | tuple)
        return sum(map(number, value)) if is_vector else float("nan")


def balance(parts: dict[str, float], total: float) -> dict[str, float]:
    """Add to `parts` whatever they leave of `total`, beyond rounding."""
    paid = sum(parts.values())
    rest = total - paid
    if -1e-12 < rest < 1e-12:
        return parts
    size = sum(map(abs, parts.values()))
    if abs(rest) <= ROUNDING * size < float("inf") or paid == total or (paid != paid and total != total):
        return parts
    if rest - rest != 0 and total - total == 0:
        # A term that is not finite never got into this reward.
        return balance({name: value for name, value in parts.items() if value - value == 0}, total)
    parts[UNEXPLAINED] = parts.get(UNEXPLAINED, 0.0) + rest
    return parts


def adds_up(table: Floats, totals: Floats, weights: Floats) -> bool:
    """Whether each row of the table, weighted, gives its total."""
    return bool((abs(table @ weights - totals) <= ROUNDING * (abs(table) @ abs(weights)) + 1e-12).all())


def term_name(key: object) -> str:
    name = words.identifier(key)
    return f"{name}_term" if name == UNEXPLAINED else name


@dataclass(frozen=True)
class Logged:
    """Where the terms are reported, and the weights that make them add up."""

    kind: Literal["declared", "info", "vector"]
    # The key of the dictionary inside `info` that holds them, if they are not in `info` itself.
    group: str | None = None
    weights: dict[Any, float] = field(default_factory=dict)
    names: dict[Any, str] = field(default_factory=dict, compare=False)

    def name(self, key: Any) -> str:
        if key not in self.names:
            name = f"reward_{key}" if self.kind == "vector" else term_name(key)
            while name in self.names.values():
                name += "_"
            self.names[key] = name
        return self.names[key]

    def parts(self, reward: Any, info: Mapping[str, Any]) -> dict[str, float]:
        names, weights, parts = self.names, self.weights, {}
        keys: Iterable[Any]
        values: Mapping[Any, Any]
        if self.kind == "vector":
            keys = values = dict(enumerate(np.ravel(reward).tolist()))
        elif self.group is None:
            keys, values = weights, info
        else:
            group = info.get(self.group)
            keys = values = group if isinstance(group, Mapping) else {}
        for key in keys:
            if key in values and (weight := weights.get(key, 1.0)):
                value = values[key]
                value = float(value) if type(value) in SCALARS else number(value)
                parts[names.get(key) or self.name(key)] = weight * value
        return parts


def find_logged(samples: Sequence[Sample]) -> Logged | None:
    """The environment's own account of these steps' rewards, if it gives one."""
    if not samples:
        return None
    totals = np.array([number(reward) for reward, _ in samples])
    infos = [info if isinstance(info, Mapping) else {} for _, info in samples]
    groups = list(dict.fromkeys(k for info in infos for k, v in info.items() if isinstance(v, Mapping)))
    if DECLARED_KEY in groups:
        columns = _columns([info.get(DECLARED_KEY) for info in infos])
        weights = _fit(columns, totals, any_weight=True)
        return Logged("declared", DECLARED_KEY, weights or dict.fromkeys(columns, 1.0))
    if isinstance(samples[0][0], np.ndarray | list | tuple) and (size := np.size(samples[0][0])) > 1:
        return Logged("vector", weights=dict.fromkeys(range(size), 1.0))
    for group in groups:
        columns = _columns([info.get(group) for info in infos])
        if weights := _fit(columns, totals, any_weight=words.names_reward(str(group))):
            return Logged("info", group, weights)
    columns = _columns(infos)
    payments = {key: column for key, column in columns.items() if words.names_payment(str(key))}
    for candidates in (payments, columns):
        weights = {key: w for key, w in _fit(candidates, totals, any_weight=False).items() if w}
        if len(weights) > 1:
            return Logged("info", None, weights)
    return None


def _columns(rows: Sequence[Any]) -> dict[Any, Floats]:
    columns: dict[Any, Floats] = {}
    for step, row in enumerate(rows):
        for key, value in row.items() if isinstance(row, Mapping) else ():
            is_single = isinstance(value, np.ndarray) and value.size == 1
            is_single = is_single or (is_tensor(value) and value.numel() == 1)
            if is_single or isinstance(value, int | float | np.number | np.bool_):
                columns.setdefault(key, np.zeros(len(rows)))[step] = number(value)
    return columns


def _fit(columns: dict[Any, Floats], totals: Floats, *, any_weight: bool) -> dict[Any, float]:
    """Weights under which the columns give the totals exactly, or none."""
    if not columns:
        return {}
    table = np.column_stack(list(columns.values()))
    finite = np.isfinite(table).all(axis=1) & np.isfinite(totals)
    table, totals = table[finite], totals[finite]
    if not totals.any():
        return {}

    is_exact = partial(adds_up, table, totals)
    weights = np.ones(len(columns))
    if not is_exact(weights):
        # The total itself and a term logged twice would each take a share of the true weights.
        used: list[int] = []
        for index, (key, column) in enumerate(columns.items()):
            values = column[finite]
            is_total = len(columns) > 2 or words.is_total(str(key))
            is_total = is_total and np.allclose(values, totals, ROUNDING, 0)
            if is_total or any(values.any() and np.array_equal(values, table[:, i]) for i in used):
                weights[index] = 0.0
            elif values.any():
                used.append(index)
            elif not (any_weight or words.names_payment(str(key))):
                weights[index] = 0.0
        if not is_exact(weights):
            # Columns of one size, so that a small term is not lost beside a large position or count.
            sizes = abs(table[:, used]).max(axis=0)
            fitted, _, rank, _ = np.linalg.lstsq(table[:, used] / sizes, totals, rcond=None)
            is_noise = abs(fitted) < 1e-10 * abs(totals).max()
            fitted = np.where(is_noise, 0.0, fitted / sizes)
            weights[used] = np.clip(np.round(fitted), -1, 1)
            enough = rank == len(used) and len(totals) >= STEPS_PER_WEIGHT * len(used)
            if any_weight and enough and not is_exact(weights):
                weights[used] = [float(f"{w:.7g}") for w in fitted]
    return dict(zip(columns, weights.tolist(), strict=True)) if is_exact(weights) else {}
