"""Follow statements, taking every branch that the settings leave open."""

import ast
import dataclasses
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from rewardlint.terms.flow.assignments import Assignments
from rewardlint.terms.flow.expressions import truth
from rewardlint.terms.flow.graph import (
    Frame,
    Spot,
    Sym,
    Turn,
    assigned,
    either,
    literal,
    settle,
    unknown,
)
from rewardlint.terms.flow.library import key_of, listing
from rewardlint.terms.flow.memory import Memory, State, box, may_be_absent
from rewardlint.terms.flow.source import FunctionNode

# Follows some code, and says whether control can reach its end.
Block = Callable[[], bool]


@dataclass
class _Exits:
    """The ways out of a function or of a turn of a loop, other than its end."""

    results: list[Sym] = field(default_factory=list)
    returns: list[State] = field(default_factory=list)
    breaks: list[State] = field(default_factory=list)
    continues: list[State] = field(default_factory=list)


class Interpreter(Assignments):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._exits = _Exits()

    def run(self, node: FunctionNode) -> Sym:
        if isinstance(node, ast.Lambda):
            return assigned(self.evaluate(node.body), self.here.at(node.body))
        outer, exits = self._exits, _Exits()
        self._exits = exits
        if self.block(node.body):
            exits.results.append(assigned(literal(None), self.here))
            exits.returns.append(self.memory.state)
        self._join(exits.returns, self.here)
        self._exits = outer
        return either(exits.results) if exits.results else unknown()

    def block(self, statements: list[ast.stmt]) -> bool:
        return all(self._statement(statement) for statement in statements)

    def _statement(self, node: ast.stmt) -> bool:
        here, exits = self.here, self._exits
        match node:
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                self.assign_all(node.targets if isinstance(node, ast.Assign) else [node.target], value)
            case ast.AugAssign():
                self.augment(node)
            case ast.Expr(value):
                self.perform(value)
            case ast.Return(value):
                result = self.evaluate(value) if value else literal(None)
                exits.results.append(assigned(result, here.at(value or here.node)))
                exits.returns.append(self.memory.state)
                return False
            case ast.Break() | ast.Continue():
                (exits.breaks if isinstance(node, ast.Break) else exits.continues).append(self.memory.state)
                return False
            case ast.Raise():
                return False
            case ast.If(test, body, orelse):
                return self._branch(test, lambda: self.block(body), lambda: self.block(orelse))
            case ast.For(target, iterable, body, orelse):
                self._loop(target, iterable, lambda: self.block(body))
                return not orelse or self._fork(
                    [(None, lambda: self.block(orelse)), (None, _onward)], iterable
                )
            case ast.While(test, body):
                self._repeat(lambda: self._branch(test, lambda: self.block(body), _onward), here)
            case ast.With(items, body):
                for item in items:
                    if item.optional_vars:
                        self.assign(item.optional_vars, unknown(), here.at(item.context_expr))
                return self.block(body)
            case ast.Try(body, handlers, orelse, final):
                blocks = [[*body, *orelse], *(handler.body for handler in handlers)]
                return self._fork([(None, self._later(b)) for b in blocks], here.node) and self.block(final)
            case ast.Match(subject, cases):
                ways: list[tuple[ast.AST | None, Block]] = [
                    (c.pattern, self._given(unknown(spot=here.at(c.pattern)), True, self._later(c.body)))
                    for c in cases
                ]
                return self._fork([*ways, (None, _onward)], subject)
            case ast.FunctionDef(name=name, decorator_list=decorators):
                self.memory.put(
                    here.frame, name, assigned(unknown() if decorators else self.closure(node), here)
                )
            case ast.Import() | ast.ImportFrom():
                for name, value in _imported(node).items():
                    self.memory.put(here.frame, name, assigned(literal(value), here))
        return True

    def _later(self, statements: list[ast.stmt]) -> Block:
        return lambda: self.block(statements)

    def _branch(self, test: ast.expr, taken: Block, other: Block) -> bool:
        condition = self.evaluate(test)
        outcome = truth(condition)
        if outcome is not None:
            return taken() if outcome else other()
        ways = [self._given(condition, True, taken), self._given(condition, False, other)]
        return self._fork([(test, ways[0]), (None, ways[1])], test)

    def _given(self, condition: Sym, value: bool, block: Block) -> Block:
        def way() -> bool:
            with self.within(branch=(condition, value)):
                return block()

        return way

    def _fork(self, ways: list[tuple[ast.AST | None, Block]], node: ast.AST) -> bool:
        start, ends = self.memory.state, []
        for guard, way in ways:
            self.memory.state = dict(start)
            with self.within(guard=guard or self.here.guard):
                if way():
                    ends.append(self.memory.state)
        return self._join(ends, self.here.at(node))

    def _join(self, ends: list[State], fork: Spot) -> bool:
        self.memory.state = self.memory.merge(ends, fork) if ends else dict(self.memory.state)
        return bool(ends)

    def _loop(self, target: ast.expr, iterable: ast.expr, body: Block) -> None:
        memory, spot = self.memory, self.here.at(iterable)
        source = self.evaluate(iterable)
        kind, entries = memory.kind(source), listing(memory, source)
        by: Literal["index", "key", "item"] = (
            "key" if kind == "dict" else "item" if kind == "items" else "index"
        )
        origin = settle(source).key if kind == "items" else source
        optional = [key for key, entry in (memory.entries(origin) or {}).items() if may_be_absent(entry)]

        def turn(value: Sym) -> bool:
            # No expression runs as a turn begins, so its variable counts as set from the loop's start.
            self.assign(target, value, dataclasses.replace(spot, repeats=False), "argument")
            return body()

        if entries is None or (optional and by == "index"):
            self._repeat(lambda: turn(Sym("other", (self.snapshot(source),), name="index")), spot)
            return
        exits, outer = self._exits, (self._exits.breaks, self._exits.continues)
        exits.breaks = []
        for index, (key, entry) in enumerate(entries.items()):
            exits.continues = [dict(memory.state)] if key in optional else []
            turns = (*spot.turns, Turn(spot, by, index if by == "index" else key))
            with self.within(turns=turns, tag=self._tag(key, entry) or spot.tag):
                reaches_end = turn(entry)
            if not self._join(exits.continues + [memory.state] * reaches_end, spot):
                break
        self._join([*exits.breaks, memory.state], spot)
        exits.breaks, exits.continues = outer

    def _tag(self, key: Any, entry: Sym) -> str | None:
        members = [entry, *(self.memory.entries(entry) or {}).values()]
        values = [settle(member).value for member in members]
        names = [inspect.getattr_static(value, "name", None) for value in values]
        return next((text for text in (key, *values, *names) if isinstance(text, str)), None)

    def _repeat(self, body: Block, spot: Spot) -> None:
        """A loop of unknown length: one pass finds what it changes, and a second stands for every turn."""
        memory, exits = self.memory, self._exits
        outer, returns_before = (exits.breaks, exits.continues), len(exits.returns)

        def one_pass(start: State) -> State:
            del exits.results[returns_before:], exits.returns[returns_before:]
            memory.state, exits.breaks, exits.continues = dict(start), [], []
            with self.within(repeats=True):
                reaches_end = body()
            self._join([entry, *exits.continues] + [memory.state] * reaches_end, spot)
            return memory.state

        entry = memory.state
        trial = one_pass(entry)
        memory.state = dict(entry)
        carried = {}
        for owner, entries in trial.items():
            before = memory.held(owner, entry)
            for key, value in entries.items() if entries is not before else ():
                if value is not before.get(key) and (key in before or not isinstance(owner, Frame)):
                    first = before.get(key) or memory.unset(owner, key, spot)
                    carried[owner, key] = Sym("carried", (first,))
                    memory.put(owner, key, carried[owner, key])
        end = one_pass(memory.state)
        for (owner, key), value in carried.items():
            value.args += (memory.held(owner, end).get(key, value),)
        self._join([end, *exits.breaks], spot)
        exits.breaks, exits.continues = outer

    def comprehend(self, node: ast.ListComp | ast.GeneratorExp | ast.DictComp) -> Sym:
        spot, outer = self.here.at(node), self.here.frame
        result = box("dict" if isinstance(node, ast.DictComp) else "list", {}, spot)

        def collect() -> bool:
            if isinstance(node, ast.DictComp):
                key = key_of(self.evaluate(node.key))
                self.memory.store(result, key, assigned(self.evaluate(node.value), self.here.at(node.value)))
            else:
                self.library.method(result, "append", [self.evaluate(node.elt)], {}, self.here.at(node.elt))
            return True

        def clause(index: int, tests: list[ast.expr]) -> bool:
            if tests:
                return self._branch(tests[0], lambda: clause(index, tests[1:]), _onward)
            if index == len(node.generators):
                return collect()
            source = node.generators[index]
            self._loop(source.target, source.iter, lambda: clause(index + 1, source.ifs))
            return True

        frame = Frame(outer.definition, outer.function, outer.path, outer.caller, outer)
        with self.within(frame=frame):
            clause(0, [])
        if not frame.has_closures:
            self.memory.state.pop(frame, None)
        return result


def _onward() -> bool:
    return True


def _imported(node: ast.Import | ast.ImportFrom) -> dict[str, Any]:
    """What an import inside a function binds, as far as those modules are loaded already."""
    if isinstance(node, ast.Import):
        scope: dict[str, Any] = sys.modules
    else:
        scope = getattr(sys.modules.get(node.module or ""), "__dict__", {})
    return {alias.asname or alias.name: scope[alias.name] for alias in node.names if alias.name in scope}
