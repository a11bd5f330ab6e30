"""Gymnasium ids that a script or a notebook has registered, which a new interpreter would not know."""

import sys
from dataclasses import replace
from typing import Any


def with_registration(target: Any) -> Any:
    """The same target. If it is an id of this process, it registers itself wherever it is unpickled."""
    gymnasium = sys.modules.get("gymnasium")
    known = gymnasium is not None and isinstance(target, str) and target in gymnasium.registry
    return _RegisteredId(target) if known else target


class _RegisteredId(str):
    def __reduce__(self) -> tuple[Any, ...]:
        from gymnasium.envs.registration import load_env_creator, registry

        spec: Any = registry[self]
        # The worker cannot import an entry point such as "__main__:Maze", so the class itself travels.
        if isinstance(spec.entry_point, str) and spec.entry_point.partition(":")[0] in sys.modules:
            spec = replace(spec, entry_point=load_env_creator(spec.entry_point))
        return _register, (spec,)


def _register(spec: Any) -> str:
    from gymnasium import registry

    return str(registry.setdefault(spec.id, spec).id)
