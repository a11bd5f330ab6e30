"""Watch some steps, then choose the best way to split the reward that adds up."""

import ast
import dataclasses
import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from rewardlint.evidence.base import Location
from rewardlint.evidence.terms import UNEXPLAINED, Term
from rewardlint.terms.flow.layers import layers_of
from rewardlint.terms.flow.source import definitions_beside
from rewardlint.terms.logged import Logged, Sample, balance, find_logged, number
from rewardlint.terms.outline.landmarks import landmarks
from rewardlint.terms.outline.outline import logged_terms, vector_terms
from rewardlint.terms.patch import original_class
from rewardlint.terms.reader import TOTAL, Method, TermReader, Watch


class Trial:
    def __init__(self, env: Any, *, endings: bool = False) -> None:
        self.watch = Watch(env, endings=endings)
        self.samples: list[Sample] = []
        self._env = env
        self._traced: list[dict[str, float]] = []

    def observe(self, reward: Any, info: Any) -> None:
        # Environments reuse their dictionaries and arrays.
        kept = {key: _copy(value) for key, value in info.items()} if isinstance(info, Mapping) else {}
        self.samples.append((_copy(reward), kept))
        if self.watch.tracer:
            self._traced.append(balance(self.watch.tracer.parts(), number(reward)))
            if UNEXPLAINED in self._traced[-1]:
                self.watch.distrust("The terms in the source of {} do not add up to its reward")

    def choose(self, *, match_values: bool) -> Method:
        tracer = self.watch.tracer
        traced = tracer.terms() if tracer else {}
        logged = find_logged(self.samples)
        is_sound = bool(traced) and self.watch.obstacle is None
        if logged is None:
            return Method(tuple(traced.values()), is_traced=True) if is_sound else self._total()
        if logged.kind == "vector":
            return self._vector(logged)
        rows = [logged.parts(reward, info) for reward, info in self.samples]
        paying = {name for row in rows for name, value in row.items() if value}
        renamed = self._matches(rows, paying, traced) if is_sound and match_values else {}
        for old, new in renamed.items():
            traced[old] = traced[old].model_copy(update={"name": new, "source": logged.kind})
        facts = {term.name: term for term in traced.values()}
        totals = (number(reward) for reward, _ in self.samples)
        adds_up = not any(
            UNEXPLAINED in balance(dict(row), total) for row, total in zip(rows, totals, strict=True)
        )
        if logged.kind == "declared" and adds_up:
            is_code_better = paying <= set(facts)
        else:
            found = sum(not term.is_adjustment for term in facts.values())
            is_code_better = found >= len(paying) if adds_up else len(facts) >= 2
        if is_sound and is_code_better:
            return Method(tuple(facts.values()), is_traced=True, logged=logged, renamed=renamed)
        terms = []
        written = logged_terms(self.watch.flow, logged.group, logged.weights) if self.watch.flow else {}
        for key, weight in logged.weights.items():
            name = logged.name(key)
            term = facts.get(name)
            if term is None:
                term = written.get(key) or self._term(name, self._mention(key))
                full = term.weight if weight == 1 else weight * (term.weight or 1.0)
                term = term.model_copy(update={"name": name, "weight": full})
            terms.append(
                term.model_copy(
                    update={
                        "source": logged.kind,
                        "reached": name in paying or (name in facts and term.reached),
                    }
                )
            )
        return Method(tuple(terms), logged=logged) if terms else self._total()

    def steps(self, method: Method) -> list[dict[str, float]]:
        """The terms of the steps that were observed."""
        reader = TermReader(method, None)
        if method.is_traced:
            return [reader.rename(parts) for parts in self._traced]
        return [reader.read(reward, info) for reward, info in self.samples]

    def _matches(
        self, rows: list[dict[str, float]], paying: set[str], traced: dict[str, Term]
    ) -> dict[str, str]:
        """Logged terms that the code computes a second time, in other words."""
        renamed: dict[str, str] = {}
        for key in sorted(paying - set(traced)):
            column = [row.get(key, 0.0) for row in rows]
            for name in traced:
                values = [row.get(name, 0.0) for row in self._traced]
                if name not in renamed and name not in paying and np.allclose(values, column, 1e-5, 0, True):
                    renamed[name] = key
                    break
        return renamed

    def _vector(self, logged: Logged) -> Method:
        listed = vector_terms(self.watch.flow) if self.watch.flow else []
        if len(listed) != len(logged.weights):
            listed = [self._term(logged.name(index)) for index in logged.weights]
        logged = dataclasses.replace(logged, names={index: term.name for index, term in enumerate(listed)})
        paying = {name for sample in self.samples for name, value in logged.parts(*sample).items() if value}
        terms = (
            term.model_copy(update={"source": "declared", "reached": term.name in paying}) for term in listed
        )
        return Method(tuple(terms), logged=logged)

    def _total(self) -> Method:
        return Method((self._term(TOTAL),))

    def _term(self, name: str, place: Location | None = None, weight: float | None = None) -> Term:
        place = place or landmarks(self._env, self.watch.flow).reward
        return Term(name=name, source="code", weight=weight, **(place.model_dump() if place else {}))

    def _mention(self, key: Any) -> Location | None:
        """The last line that spells a key, in the files that define the environment and its wrappers."""
        steps = (original_class(layer).step for layer in layers_of(self._env))
        for step in filter(inspect.isfunction, steps):
            places = [
                definition.locate(node)
                for definition in definitions_beside(step)
                for node in ast.walk(definition.node)
                if (isinstance(node, ast.Constant) and node.value == key) or getattr(node, "arg", None) == key
            ]
            if places:
                return max(places, key=lambda place: place.line)
        return None


def _copy(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    is_small = isinstance(value, np.ndarray) and value.ndim < 2
    return value.copy() if is_small else value
