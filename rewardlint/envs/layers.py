"""The chain of wrappers and adapters around the user's own object."""

from typing import Any

import gymnasium as gym

Env = gym.Env[Any, Any]


def layers(env: Any) -> list[Any]:
    """The wrappers and adapters from the outside in, and last the environment itself."""
    inner = beneath(env)
    return [env] if inner is None else [env, *layers(inner)]


def beneath(layer: Any) -> Any:
    """What a wrapper or an adapter holds, or None."""
    if isinstance(layer, gym.Wrapper):
        return layer.env
    held = getattr(layer, "__dict__", {})
    if type(layer).__module__.startswith("rewardlint.") and hasattr(held.get("wrapped"), "__dict__"):
        return held["wrapped"]
    # The old `gym` package has a `Wrapper` of its own.
    return held.get("env") if any(kind.__name__ == "Wrapper" for kind in type(layer).__mro__) else None


def own_object(env: Any) -> Any:
    """The instance of the user's class."""
    return layers(env)[-1]


def acts_as_env(thing: Any) -> bool:
    """Whether a class, or the class of an object, has `reset` and `step`."""
    kind = thing if isinstance(thing, type) else type(thing)
    return callable(getattr(kind, "reset", None)) and callable(getattr(kind, "step", None))
