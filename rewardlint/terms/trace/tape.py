"""The record of one step: which places ran, in order, and the value at each."""

import functools
from collections.abc import Callable, Iterable, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

import numpy as np

from rewardlint.terms.flow.calls import call_method
from rewardlint.terms.flow.source import uncompiled
from rewardlint.terms.logged import SCALARS
from rewardlint.terms.trace.rewrite import CALL, COPY, EACH, GET, NOTE, with_code

RETURN = -1


class Tape:
    def __init__(self) -> None:
        self.marks: list[Any] = []
        self.values: list[Any] = []
        self._codes: dict[int, tuple[CodeType, CodeType]] = {}
        self._twins: dict[FunctionType, FunctionType] = {}
        self._hooks = self._make_hooks()

    def add(self, function: FunctionType, code: CodeType) -> FunctionType:
        """Run `code` in the place of this function's own, wherever a noted call reaches it."""
        self._codes[id(function.__code__)] = (function.__code__, code)
        twin = self._twins[function] = with_code(function, code, self._hooks)
        return twin

    def _twin_of(self, callee: Any) -> Any:
        if (plain := uncompiled(callee)) is not callee and id(
            getattr(plain, "__code__", None)
        ) in self._codes:
            callee = plain
        kind = type(callee)
        if kind is FunctionType:
            codes = self._codes.get(id(callee.__code__))
            return self._twins.get(callee) or (with_code(callee, codes[1], self._hooks) if codes else callee)
        if kind is MethodType:
            return MethodType(self._twin_of(callee.__func__), callee.__self__)
        if kind is functools.partial:
            return functools.partial(self._twin_of(callee.func), *callee.args, **callee.keywords)
        method = call_method(callee)
        return MethodType(self._twin_of(method), callee) if type(method) is FunctionType else callee

    def _make_hooks(self) -> dict[str, Callable[..., Any]]:
        # Closures, because these run many times a step and attributes cost more than cells.
        mark, keep, twins, twin_of = self.marks.append, self.values.append, self._twins, self._twin_of

        def note(site: int, value: Any) -> Any:
            mark(site)
            keep(value)
            return value

        def note_copy(site: int, value: Any) -> Any:
            mark(site)
            keep(value if type(value) in SCALARS else _snapshot(value))
            return value

        def call(site: int, callee: Any, /, *args: Any, **named: Any) -> Any:
            mark(site)
            keep(None)
            try:
                if type(callee) is MethodType and (twin := twins.get(callee.__func__)):  # type: ignore[call-overload]
                    return twin(callee.__self__, *args, **named)
                return twin_of(callee)(*args, **named)
            finally:
                mark(RETURN)
                keep(None)

        def get(site: int, owner: Any, name: str) -> Any:
            member = getattr(type(owner), name, None)
            return call(site, member.fget, owner) if type(member) is property else getattr(owner, name)

        def each(site: int, items: Iterable[Any], by: str) -> Iterator[Any]:
            for index, item in enumerate(items):
                mark((site, index if by == "index" else item if by == "key" else item[0]))
                keep(None)
                yield item

        return {NOTE: note, COPY: note_copy, CALL: call, GET: get, EACH: each}


def _snapshot(value: Any) -> Any:
    if type(value) is np.ndarray:
        return value.copy()
    return value.clone() if type(value).__name__ == "Tensor" else value
