"""Choose how a batch's reward is split, by the rules for one environment, from a sample of its rows."""

from collections.abc import Mapping
from typing import Any

from rewardlint.envs.batch.base import Origin
from rewardlint.evidence.base import Location
from rewardlint.evidence.terms import Term
from rewardlint.terms.batched.manager import ManagerTerms, ScaledTerms, has_manager
from rewardlint.terms.logged import Logged
from rewardlint.terms.reader import TOTAL, Method
from rewardlint.terms.rows import RowTerms
from rewardlint.terms.trial import Trial

Split = RowTerms | ManagerTerms


def split_of(origin: Origin) -> Split:
    if has_manager(origin.env):
        return ManagerTerms(origin.env)
    kind = ScaledTerms if isinstance(getattr(origin.env, "reward_scales", None), dict) else RowTerms
    return kind(origin.env, method=origin.method, reward=origin.reward, ended=origin.ended)


class _Shown:
    """One row of a split, in the part of `Watch` and of its tracer."""

    flow = None

    def __init__(self, split: Split) -> None:
        self._split, self.tracer = split, self
        self.obstacle: str | None = None
        self.row: dict[str, float] = {}

    def parts(self) -> dict[str, float]:
        return dict(self.row)

    def terms(self) -> dict[str, Term]:
        return {term.name: term for term in self._split.terms()}

    def distrust(self, why: str) -> None:
        self.obstacle = why


class RowTrial(Trial):
    def __init__(self, split: Split, env: Any) -> None:
        self._split, self._shown = split, _Shown(split)
        self.watch, self._env = self._shown, env  # type: ignore[assignment]
        self.samples, self._traced = [], []

    def observe_row(self, reward: float, info: Any, parts: Mapping[str, Any], row: int) -> None:
        self._split.check({name: values[row : row + 1] for name, values in parts.items()}, [reward])
        self._shown.row = {name: float(values[row]) for name, values in parts.items()}
        self.observe(reward, info)

    def _term(self, name: str, place: Location | None = None, weight: float | None = None) -> Term:
        return super()._term(name, place or self._split.landmarks.reward, weight)


def parts_by(method: Method, traced: dict[str, Any], rewards: Any, info: Any) -> dict[str, Any]:
    """Each term's rows, from wherever the method takes them. The arrays may be on any device."""
    if method.is_traced:
        return {method.renamed.get(name, name): values for name, values in traced.items()}
    return _logged_parts(method.logged, info) if method.logged else {TOTAL: rewards}


def _logged_parts(logged: Logged, info: Any) -> dict[str, Any]:
    values = info if logged.group is None else info.get(logged.group, {})
    keys = logged.weights if logged.group is None else values
    weights = {key: logged.weights.get(key, 1.0) for key in keys if getattr(values.get(key), "ndim", 0)}
    return {logged.name(key): weight * values[key] for key, weight in weights.items() if weight}
