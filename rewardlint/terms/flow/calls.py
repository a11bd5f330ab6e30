"""Follow calls into the functions that they run."""

import ast
import functools
import inspect
import re
import types
from abc import abstractmethod
from typing import Any

import gymnasium as gym

from rewardlint.terms import words
from rewardlint.terms.flow.changes import is_library
from rewardlint.terms.flow.expressions import Expressions
from rewardlint.terms.flow.graph import (
    UNKNOWN,
    Change,
    Frame,
    Spot,
    Sym,
    assigned,
    fixed,
    literal,
    settle,
    unknown,
)
from rewardlint.terms.flow.memory import Memory, box
from rewardlint.terms.flow.source import FunctionNode, definition_of, uncompiled
from rewardlint.terms.patch import original_class

# Expressions followed for `step` or a reward function. Any other call gets a share of what its caller
# has left, so that a simulator written in Python is not read to the bottom.
ALLOWANCE = 12_000
CALLEE_SHARE = 1 / 3
MAX_DEPTH = 14
_RESCALES = re.compile(r"normali[sz]|clip|clamp|map$|squash")
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class Calls(Expressions):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        # What `step` gives for each layer that has been followed, by the layer's id and that method's name.
        self.steps: dict[tuple[int, str], Sym] = {}
        self._limit = float(ALLOWANCE)

    @abstractmethod
    def run(self, node: FunctionNode) -> Sym:
        """Follow a function's body to what it returns."""

    def call(self, node: ast.Call) -> Sym:
        spot = self.here.at(node)
        owner = None
        if isinstance(node.func, ast.Attribute):
            name = spot.frame.definition.mangle(node.func.attr)
            if not (callee := self._inherited(node.func.value, name, spot)):
                owner = self.evaluate(node.func.value)
                if stepped := self.steps.get((id(settle(owner).value), name)):
                    return Sym("read", (stepped,), spot)
                callee = self.attribute(owner, name, spot.at(node.func))
        else:
            name, callee = "", self.evaluate(node.func)
        args, named = self.spread(node.args), self._keywords(node.keywords)
        if args is None or named is None:
            return unknown(spot=spot, name=name)
        is_followed = settle(callee).op == "method" or settle(callee).value is not UNKNOWN
        if settle(callee).op == "method" and is_library(
            getattr(settle(callee).args[0].value, "__module__", "")
        ):
            # Such as the methods of a tensor that are written in Python.
            is_followed = not self.memory.has_rows
        if owner is not None and not is_followed:
            result = self.library.method(owner, name, args, named, spot)
            inputs = map(self.snapshot, (owner, *args, *named.values()))
            is_data = settle(owner).op != "known" or self.memory.kind(owner)
            change = Change.NEVER if is_data else Change.EVERY_STEP
            return result or Sym("other", tuple(inputs), spot, name, change=change)
        return self.invoke(callee, args, named, spot)

    def invoke(self, callee: Sym, args: list[Sym], named: dict[str, Sym], spot: Spot) -> Sym:
        target = settle(callee)
        function = target.value
        if function is getattr and len(args) > 1 and isinstance(name := fixed(args[1]), str):
            found = self.attribute(args[0], name, spot)
            is_missing = settle(found).op == "known" and settle(found).value is UNKNOWN
            return unknown(spot=spot, name=name) if is_missing else found
        if target.op == "known" and (result := self.library.function(function, args, named, spot)):
            return result
        receiver = None
        while target.op == "known" and isinstance(function, functools.partial):
            args = [*map(literal, function.args), *args]
            named = {key: literal(value) for key, value in function.keywords.items()} | named
            function = function.func
        function = uncompiled(function)
        if target.op == "method":
            function, receiver = target.args[0].value, target.args[1]
        elif isinstance(function, types.MethodType):
            receiver, function = literal(function.__self__), uncompiled(function.__func__)
        elif target.op == "known" and inspect.isfunction(method := call_method(function)):
            function, receiver = method, Sym("known", name=target.name, value=function, change=target.change)

        name = target.name if target.op == "function" else getattr(function, "__name__", target.name)
        inputs = [*args, *named.values()]
        frame = self._frame(target, function, spot)
        rescales = _RESCALES.search(name) and any(words.names_reward(arg.name) for arg in inputs)
        if frame is None or rescales or not self._can_afford(name, spot):
            is_pure = is_library(getattr(function, "__module__", "numpy")) and not _has_state(function)
            change = Change.NEVER if is_pure and receiver is None else Change.EVERY_STEP
            return Sym("other", tuple(map(self.snapshot, inputs)), spot, name, change=change)
        frame.receiver = receiver
        texts = [text for arg in inputs if isinstance(text := fixed(arg), str)]
        node = function[0] if target.op == "function" else frame.definition.node
        outer = self._limit
        is_central = name == "step" or words.names_payment(name)
        self._limit = self.work + (ALLOWANCE if is_central else (outer - self.work) * CALLEE_SHARE)
        with self.within(node=node, frame=frame, tag=texts[0] if texts else spot.tag):
            result = self.enter(node, [receiver, *args] if receiver else args, named)
        self._limit = outer
        if words.is_total(name) and receiver and (label := _label(settle(receiver))):
            return Sym("read", (result,), spot, label, via="object")
        if name == "<lambda>" and target.op == "known" and target.key is UNKNOWN:
            name = target.name
        return Sym("read", (result,), spot, "" if name == "<lambda>" else name, via="call", key=inputs)

    def follow_step(self, layer: Any, number: int, method: str) -> tuple[Sym, Spot] | None:
        """What one layer's `step` returns, and where that function begins."""
        function = uncompiled(inspect.getattr_static(original_class(layer), method))
        definition = definition_of(function) if method not in vars(layer) else None
        if definition is None or not inspect.isfunction(function):
            return None
        receiver = literal(layer)
        self.here = start = Spot(definition.node, Frame(definition, function, (number,), receiver=receiver))
        self._limit = self.work + ALLOWANCE
        # A function of a state is also given that state, and perhaps a key and parameters.
        given = [unknown() for _ in definition.node.args.args[1:]] if self.memory.has_rows else []
        return self.enter(definition.node, [receiver, *(given or [unknown(name="action")])], {}), start

    def enter(self, node: FunctionNode, args: list[Sym], named: dict[str, Sym]) -> Sym:
        spot, spec, frame = self.here, node.args, self.here.frame
        positional = [arg.arg for arg in (*spec.posonlyargs, *spec.args)]
        names = [*positional, *(arg.arg for arg in spec.kwonlyargs)]
        values = {name: unknown() for name in names}
        if frame.enclosing is None:
            defaults = zip(reversed(positional), reversed(frame.function.__defaults__ or ()), strict=False)
            for name, default in (*defaults, *(frame.function.__kwdefaults__ or {}).items()):
                values[name] = literal(default)
        values.update(zip(positional, args, strict=False))
        values.update((name, value) for name, value in named.items() if name in names)
        if spec.vararg:
            values[spec.vararg.arg] = box("list", dict(enumerate(args[len(positional) :])), spot)
        if spec.kwarg:
            values[spec.kwarg.arg] = box("dict", {k: v for k, v in named.items() if k not in names}, spot)
        self.memory.state[frame] = {name: assigned(v, spot, "argument") for name, v in values.items()}
        result = self.run(node)
        if not frame.has_closures:
            self.memory.state.pop(frame, None)
        return result

    def _frame(self, target: Sym, function: Any, spot: Spot) -> Frame | None:
        path = (*spot.frame.path, spot.node)
        if target.op == "function":
            node, around = function
            if any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node)):
                return None
            return Frame(around.definition, around.function, path, spot, around)
        if not inspect.isfunction(function) or function.__code__.co_flags & _SUSPENDS:
            return None
        module = inspect.unwrap(function).__globals__.get("__name__")
        # Gymnasium's checks take longer to follow than most environments. Only one of them steps.
        is_check = module == "gymnasium.utils.passive_env_checker" and "_step_" not in function.__name__
        if is_check or is_library(module):
            return None
        definition = definition_of(function)
        return Frame(definition, function, path, spot) if definition else None

    def _can_afford(self, name: str, spot: Spot) -> bool:
        if len(spot.frame.path) > MAX_DEPTH or name in ("render", "reset") or self.work > 20 * ALLOWANCE:
            return False
        return self.work < self._limit or name == "step" or words.names_payment(name)

    def _keywords(self, keywords: list[ast.keyword]) -> dict[str, Sym] | None:
        named: dict[str, Sym] = {}
        for keyword in keywords:
            value = self.evaluate(keyword.value)
            entries = {keyword.arg: value} if keyword.arg else self.memory.entries(value)
            if entries is None:
                return None
            named.update(entries)
        return named

    def _inherited(self, owner: ast.expr, name: str, spot: Spot) -> Sym | None:
        """The method that `super().name` stands for."""
        if not (
            isinstance(owner, ast.Call) and isinstance(owner.func, ast.Name) and owner.func.id == "super"
        ):
            return None
        after = settle(self.evaluate(owner.args[0]) if owner.args else self.variable("__class__")).value
        parameters = spot.frame.definition.node.args.args
        receiver = settle(self.variable(parameters[0].arg)) if parameters else unknown()
        order = type(receiver.value).__mro__
        for base in order[order.index(after) + 1 :] if after in order else ():
            if name in vars(base):
                return self.bind(vars(base)[name], receiver, name, spot)
        return unknown()


def call_method(value: Any) -> Any:
    """The `__call__` that a callable object's class defines."""
    return None if isinstance(value, type) else inspect.getattr_static(type(value), "__call__", None)


def _has_state(function: Any) -> bool:
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or ""
    is_bound = owner is not None and not isinstance(owner, types.ModuleType)
    return function is UNKNOWN or function is next or is_bound or "random" in module or module == "time"


def _label(receiver: Sym) -> str | None:
    """What to call the result of a reward object's `__call__` or `compute`."""
    if receiver.op != "known" or isinstance(receiver.value, gym.Env | type):
        return None
    own = inspect.getattr_static(receiver.value, "name", None)
    return own if isinstance(own, str) else type(receiver.value).__name__
