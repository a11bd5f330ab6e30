"""Split the reward of a batched simulator from its source, into one value a row for each term."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardlint.evidence.terms import Landmarks, Term
from rewardlint.terms.flow.layers import Signature
from rewardlint.terms.flow.source import uncompiled
from rewardlint.terms.logged import ROUNDING, term_name
from rewardlint.terms.outline.landmarks import defined_at, landmarks
from rewardlint.terms.reader import TOTAL, Watch


class RowTerms:
    """Nothing here but `check` waits for the device, and nothing raises for code that cannot be followed.

    `reward` and `ended` are indices or fields of what `method` returns. Under JAX, call `parts` and
    `endings` inside the function that is being traced, straight after the step.
    """

    def __init__(
        self, env: Any, *, method: str = "step", reward: int | str = 1, ended: int | str = 2
    ) -> None:
        self._env, self._signature = env, Signature(method, reward, ended, has_rows=True)
        self._watch = Watch(env, endings=True, signature=self._signature)
        self._paid: set[str] = set()

    def parts(self) -> dict[str, Any]:
        """Each term's signed part in the step just taken. Empty if the source is of no use."""
        if self._watch.tracer is None or self._watch.obstacle:
            return {}
        try:
            return self._watch.tracer.rows()
        except Exception as failure:  # Shapes and devices that do not go together must not end a run.
            self._watch.failure = failure
            return {}

    def endings(self) -> dict[str, Any]:
        """The rows that each condition in the source ended in the step just taken. None is in two."""
        return self._watch.tracer.ended_rows() if self._watch.tracer else {}

    def check(self, parts: Mapping[str, Any], reward: Any) -> bool:
        """Whether the parts add up to the reward in every row. Once they do not, they are given no more."""
        if not parts:
            return False
        totals = _on_host(reward)
        table = np.array([_on_host(values) for values in parts.values()])
        self._paid.update(name for name, values in zip(parts, table, strict=True) if values.any())
        with np.errstate(invalid="ignore"):
            is_off = abs(table.sum(axis=0) - totals) > ROUNDING * abs(table).sum(axis=0)
        if is_off.any():
            self._watch.distrust("The terms in the source of {} do not add up to its reward")
        return not is_off.any()

    def terms(self) -> tuple[Term, ...]:
        traced = self._watch.tracer.terms() if self._watch.tracer and not self._watch.obstacle else {}
        found = tuple(
            term.model_copy(update={"reached": name in self._paid}) for name, term in traced.items()
        )
        place = None if found else self.landmarks.reward
        return found or (Term(name=TOTAL, source="code", **(place.model_dump() if place else {})),)

    @property
    def landmarks(self) -> Landmarks:
        return landmarks(self._env, self._watch.flow, self._signature)

    @property
    def remarks(self) -> tuple[str, ...]:
        return self._watch.remarks(self.terms(), is_logged=False)

    def detach(self) -> None:
        self._watch.stop()


def function_term(name: str, function: Any, weight: float | None = None) -> Term:
    """A term that a reward manager computes by calling a function, or an object."""
    function = uncompiled(getattr(function, "func", function))
    if not inspect.isroutine(function):
        function = (function if isinstance(function, type) else type(function)).__call__
    place = defined_at(function)
    located = place.model_dump() if place else {}
    return Term(name=term_name(name), source="declared", weight=weight, **located)


def _on_host(values: Any) -> Any:
    values = values.detach().cpu().double() if hasattr(values, "detach") else values
    return np.asarray(values, dtype=np.float64).ravel()
