"""Terms from the reward and termination managers of Isaac Lab and mjlab, and from legged_gym's table."""

import ast
import inspect
from collections.abc import Mapping
from contextlib import suppress
from textwrap import dedent
from typing import Any

import numpy as np

from rewardlint.envs.batch.arrays import on_host
from rewardlint.evidence.base import Related
from rewardlint.evidence.terms import EndingCondition, Landmarks, Term
from rewardlint.terms.flow.source import absolute
from rewardlint.terms.logged import term_name
from rewardlint.terms.outline.landmarks import landmarks
from rewardlint.terms.rows import RowTerms, function_term


def has_manager(env: Any) -> bool:
    manager = getattr(env, "reward_manager", None)
    return all(hasattr(manager, name) for name in ("active_terms", "get_term_cfg", "_step_reward"))


class ManagerTerms:
    """It offers what `RowTerms` does."""

    remarks: tuple[str, ...] = ()

    def __init__(self, env: Any) -> None:
        self._env, self._manager = env, env.reward_manager
        self._names = list(map(term_name, self._manager.active_terms))
        # The manager keeps each term as a rate, unless it is told to leave the time step out.
        self._scale = float(getattr(env, "step_dt", 1)) if getattr(self._manager, "_scale_by_dt", True) else 1
        self._paid: set[str] = set()
        self._settings = [self._manager.get_term_cfg(name) for name in self._manager.active_terms]
        ends: Any = getattr(env, "termination_manager", None)
        conditions = {name: ends.get_term_cfg(name) for name in getattr(ends, "active_terms", ())}
        self._conditions = {name: setting for name, setting in conditions.items() if not setting.time_out}

    def parts(self) -> dict[str, Any]:
        """Without the terms of weight zero, which is how a manager's terms are switched off."""
        columns = (self._manager._step_reward * self._scale).unbind(1)
        named = zip(self._names, self._settings, columns, strict=True)
        return {name: column for name, setting, column in named if setting.weight}

    def endings(self) -> dict[str, Any]:
        return {name: self._env.termination_manager.get_term(name) for name in self._conditions}

    def check(self, parts: Mapping[str, Any], reward: Any) -> bool:
        self._paid.update(name for name, values in parts.items() if np.any(on_host(values)))
        return True

    def terms(self) -> tuple[Term, ...]:
        return tuple(
            function_term(name, setting.func, setting.weight).model_copy(
                update={"reached": own in self._paid, "related": _weight_line(self._manager, name)}
            )
            for name, own, setting in zip(
                self._manager.active_terms, self._names, self._settings, strict=True
            )
            if setting.weight or own in self._paid
        )

    @property
    def landmarks(self) -> Landmarks:
        places = {name: function_term(name, setting.func) for name, setting in self._conditions.items()}
        endings = tuple(
            EndingCondition(file=place.file, line=place.line, cause=name)
            for name, place in places.items()
            if place.file and place.line
        )
        return landmarks(self._env, None).model_copy(update={"endings": endings})

    def detach(self) -> None:
        return


class ScaledTerms(RowTerms):
    """As in legged_gym, where `reward_scales` names the terms and `_reward_NAME` computes each."""

    def _named(self, name: str) -> str:
        short = name.removeprefix("reward_")
        return short if short in self._env.reward_scales else name

    def parts(self) -> dict[str, Any]:
        return {self._named(name): values for name, values in super().parts().items()}

    def terms(self) -> tuple[Term, ...]:
        found = []
        for term in super().terms():
            name = self._named(term.name)
            function = getattr(self._env, f"_reward_{name}", None)
            place = function_term(name, function).model_dump(include={"file", "line"}) if function else {}
            found.append(term.model_copy(update={"name": name, "reached": name in self._paid, **place}))
        return tuple(found)


def _weight_line(manager: Any, name: str) -> tuple[Related, ...]:
    """Where a configuration class gives the term its weight."""
    for kind in type(getattr(manager, "cfg", None)).__mro__:
        with suppress(OSError, TypeError):  # It has no source.
            lines, first = inspect.getsourcelines(kind)
            for node in ast.walk(ast.parse(dedent("".join(lines)))):
                targets = getattr(node, "targets", [getattr(node, "target", None)])
                if isinstance(node, ast.Assign | ast.AnnAssign) and getattr(targets[0], "id", "") == name:
                    file, line = absolute(inspect.getfile(kind)), first + node.lineno - 1
                    return (Related(file=file, line=line, label=f"the weight of {name}"),)
    return ()
