"""Change a library if and when the user's code imports it, so that nothing is imported for our sake."""

import sys
from collections import defaultdict
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Change = Callable[[Any], None]


class _AfterImport:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Change]] = defaultdict(list)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader, self.waiting[name])  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, changes: list[Change]) -> None:
        self._loader, self._changes = loader, changes

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._loader.exec_module(module)
        for change in self._changes:
            change(module)


_FINDER = _AfterImport()


def after_import(name: str, change: Change) -> None:
    if name in sys.modules:
        change(sys.modules[name])
        return
    _FINDER.waiting[name].append(change)
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
