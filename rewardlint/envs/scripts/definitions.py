"""Import a module for one class or function, whatever the script beneath it does."""

import __future__

import ast
import builtins
import dis
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, ModuleType

import gymnasium as gym

from rewardlint.envs.scripts.libraries import one_environment
from rewardlint.envs.scripts.watch import Stopped, Watch

_FUTURE = __future__.annotations.compiler_flag
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)


def execute_for(name: str, module: ModuleType, file: Path) -> None:
    """Once `name` is defined, the module is stopped where it would train, and forgiven where it fails."""
    namespace = vars(module)
    tree = ast.parse(file.read_bytes(), str(file))
    code = compile(tree, str(file), "exec", dont_inherit=True)

    def is_defined() -> bool:
        return name in namespace or name in gym.registry

    halted: BaseException | None = None
    with one_environment(), Watch(armed=is_defined):
        try:
            exec(code, namespace)
        except (Exception, SystemExit, Stopped) as error:
            # An import that fails may be mended, and the whole tried again.
            if not is_defined() or isinstance(error, ModuleNotFoundError):
                raise
            halted = error
    if halted is None:
        return
    line = next(line for frame, line in traceback.walk_tb(halted.__traceback__) if frame.f_code is code)
    for node in tree.body:
        if node.lineno > line and _only_defines(node):
            try:
                exec(
                    compile(ast.Module([node], []), str(file), "exec", code.co_flags & _FUTURE, True),
                    namespace,
                )
            except Exception:  # It may belong to the script. If it is needed, that shows below.
                continue
    skipped = {each.id for node in tree.body if (node.end_lineno or 0) >= line for each in _assigned(node)}
    if (_needed(name, code) & skipped) - namespace.keys() - vars(builtins).keys():
        if not isinstance(halted, Stopped):
            raise halted
        exec(code, namespace)  # The class uses what those steps compute.


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return not any(isinstance(each, ast.Call) for each in ast.walk(node))
    is_call = isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)
    return isinstance(node, _DEFINITIONS) or (
        is_call and ast.unparse(node).partition("(")[0].endswith("register")
    )


def _assigned(node: ast.stmt) -> Iterator[ast.Name]:
    return (each for each in ast.walk(node) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store))


def _needed(name: str, module: CodeType) -> set[str]:
    """The globals that a definition reads, and that the definitions among those read."""
    defined = {each.co_name: each for each in module.co_consts if isinstance(each, CodeType)}
    needed: set[str] = set()
    pending = [defined[name]] if name in defined else []
    while pending:
        code = pending.pop()
        read = {
            each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")
        }
        pending += [each for each in code.co_consts if isinstance(each, CodeType)]
        pending += [defined[each] for each in read - needed if each in defined]
        needed |= read
    return needed
