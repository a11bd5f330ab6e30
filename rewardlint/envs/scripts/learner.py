"""The discount and the time limit that a script trains with, read from its frames."""

import ast
import contextlib
import json
import linecache
import re
import sys
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Generic, TypeVar

from rewardlint.envs.layers import layers
from rewardlint.envs.tracebacks import is_users

T = TypeVar("T")

_GAMMA = re.compile(r"_?(gamma|discount(_?(factor|rate))?(_g)?|reward_decay)", re.I)
# Settings are followed this far, as in `cfg.algo.gamma`, through containers of at most this size.
DEEPEST = 2
MOST_ENTRIES = 200
_ARITHMETIC = (ast.Name, ast.Attribute, ast.Subscript, ast.Constant, ast.BinOp, ast.operator, ast.Load)


@dataclass(frozen=True)
class Found(Generic[T]):
    value: T
    # In words: "PPO's", or "from `args.gamma`".
    source: str


def script_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From the innermost out, as far as our own call of the script: who asked for it is no part of it."""
    while frame and not frame.f_globals.get("__name__", "").endswith(("scripts.run", "envs.loading")):
        yield frame
        frame = frame.f_back


def user_frames(frame: FrameType | None) -> Iterator[FrameType]:
    return (each for each in script_frames(frame) if is_users(each.f_code.co_filename))


def place(frame: FrameType) -> str:
    caller = next(user_frames(frame.f_back), frame)
    return f"{Path(caller.f_code.co_filename).name}:{caller.f_lineno}"


def as_gamma(value: Any, source: str) -> Found[float] | None:
    is_discount = isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) <= 1
    return Found(float(value), source) if is_discount else None


def gamma_of_sb3(frame: FrameType, learner: Any, name: str) -> Found[float] | None:
    values = frame.f_locals
    if frame.f_code.co_name == "set_env":
        return as_gamma(learner.gamma, f"{name}'s")
    if frame.f_code.co_name == "load":
        given = {**(values["custom_objects"] or {}), **values["kwargs"]}
        return as_gamma(given.get("gamma") or _saved_gamma(values["path"]), f"{name}'s")
    # The base class is not told. The constructors that called it are.
    caller = frame.f_back
    while caller and caller.f_locals.get("self") is learner:
        if "gamma" in caller.f_locals:
            return as_gamma(caller.f_locals["gamma"], f"{name}'s")
        caller = caller.f_back
    return None


def _saved_gamma(path: Any) -> Any:
    for file in (path, f"{path}.zip"):
        with contextlib.suppress(OSError, zipfile.BadZipFile, KeyError), zipfile.ZipFile(file) as archive:
            return json.loads(archive.read("data")).get("gamma")
    return None


def gamma_in_scope(frames: Sequence[FrameType], env: Any) -> Found[float] | None:
    """The value of a name such as `gamma` near the loop. None where equally near ones disagree."""
    own = set(map(id, layers(env)))
    searches = (
        [each for caller in frames for each in _discounts(caller.f_locals, "", own)],
        [each for caller in frames for each in _discounts(caller.f_globals, "", own)],
        [each for caller in frames for each in _keywords(caller)],
        [each for module in _agents_modules(frames, own) for each in _discounts(module, "", own)],
    )
    for found in filter(None, searches):
        # What the agent holds is what it uses; the script's constant may be only a default.
        held = [each for each in found if re.search(r"(agent|self|model|learner)\w*\.\w+`", each.source)]
        chosen = held or found
        return chosen[0] if len({each.value for each in chosen}) == 1 else None
    return None


def _agents_modules(frames: Sequence[FrameType], own: set[int]) -> Iterator[Mapping[str, Any]]:
    """The constants of the files that define the script's other objects."""
    values = [value for caller in frames for value in (*caller.f_locals.values(), *caller.f_globals.values())]
    for name in sorted({type(value).__module__ for value in values if id(value) not in own}):
        yield {
            key: value for key, value in _members(sys.modules.get(name)).items() if isinstance(value, Real)
        }


def _discounts(values: Mapping[Any, Any], prefix: str, own: set[int]) -> Iterator[Found[float]]:
    for name in list(values):
        if not isinstance(name, str) or name.startswith("__") or re.search("sched|optim|^lr", name, re.I):
            continue
        with contextlib.suppress(Exception):  # A settings object may refuse a value that was never given.
            value = values[name]
            if _GAMMA.fullmatch(name):
                yield from filter(None, [as_gamma(value, f"from `{prefix}{name}`")])
            # The environment's own `gamma` is often an angle, or a rate of recovery.
            elif prefix.count(".") < DEEPEST and id(value) not in own:
                inner = _members(value)
                yield from _discounts(inner if len(inner) <= MOST_ENTRIES else {}, f"{prefix}{name}.", own)


def _members(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, ModuleType):
        return vars(value) if is_users(vars(value).get("__file__") or "<") else {}
    return {} if isinstance(value, type) else getattr(value, "__dict__", {})


def _tree(frame: FrameType) -> ast.Module:
    return ast.parse("".join(linecache.getlines(frame.f_code.co_filename)))


def _keywords(frame: FrameType) -> Iterator[Found[float]]:
    """A number that is passed later, as in `update(rewards, gamma=0.999)`."""
    for call in ast.walk(_tree(frame)):
        if isinstance(call, ast.Call) and not re.search("LR|sched|Env", ast.unparse(call.func)):
            for each in call.keywords:
                if _GAMMA.fullmatch(each.arg or "") and isinstance(each.value, ast.Constant):
                    yield from filter(None, [as_gamma(each.value.value, f"from line {each.lineno}")])


def loop_limit(frame: FrameType, line: int) -> Found[int] | None:
    """The N of `env.reset()` followed by `for t in range(N): env.step(...)`, if that loop holds the line."""
    around = [
        node
        for node in ast.walk(_tree(frame))
        if isinstance(node, ast.For | ast.While | ast.FunctionDef)
        and node.lineno <= line <= (node.end_lineno or 0)
    ]
    # A single pass at the top level is a demonstration, and says nothing of how long episodes are.
    if len(around) < 2 or not isinstance(loop := around[-1], ast.For) or not _is_episode(loop, around[-2]):
        return None
    counted = loop.iter
    if not (isinstance(counted, ast.Call) and ast.unparse(counted.func) in ("range", "trange")):
        return None
    if not all(isinstance(node, _ARITHMETIC) for bound in counted.args for node in ast.walk(bound)):
        return None
    bounds = [eval(ast.unparse(bound), frame.f_globals, dict(frame.f_locals)) for bound in counted.args]
    if not all(isinstance(bound, Integral) for bound in bounds):
        return None
    return Found(len(range(*bounds)), f"from the loop at line {loop.lineno}")


def _is_episode(loop: ast.For, outer: ast.For | ast.While | ast.FunctionDef) -> bool:
    """Not a rollout that goes on across resets, nor a loop that repeats one action."""
    before = [node for node in outer.body if node.lineno < loop.lineno and not isinstance(node, ast.If)]
    stops = any(isinstance(node, ast.Break | ast.Return) for node in ast.walk(loop))
    begins_afresh = any(_calls(node, "reset") for node in before) and not _calls(loop, "reset")
    return begins_afresh and _calls(loop, "step") and (stops or not isinstance(outer, ast.FunctionDef))


def _calls(node: ast.AST, method: str) -> bool:
    return any(isinstance(each, ast.Attribute) and each.attr == method for each in ast.walk(node))
