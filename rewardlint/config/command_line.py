"""The command that reproduces a result."""

import json
import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from rewardlint.config.settings import PLURALS, Settings

# What decides the evidence. How it is computed, gated and shown is left out.
RUN_SETTINGS = (
    "kwargs", "gamma", "max_steps", "success", "metric", "policies", "prefer", "weights", "roles",
    "vec_normalize", "demos", "pins", "effort", "seed", "timeout", "thresholds", "plugins",
)  # fmt: skip
REVIEW_SETTINGS = (
    "terms",
    "total",
    "episode",
    "step",
    "success",
    "length",
    "encoding",
    "roles",
    "thresholds",
    "plugins",
)
SINGULARS = {plural: single for single, plural in PLURALS.items()}


def command_line(verb: str, arguments: Sequence[str], settings: Settings) -> str:
    words = ["rewardlint", verb, *arguments]
    defaults = Settings()
    for name in REVIEW_SETTINGS if verb == "review" else RUN_SETTINGS:
        value = getattr(settings, name)
        if value != getattr(defaults, name):
            option = "--" + SINGULARS.get(name, name).replace("_", "-")
            words += [word for text in _spellings(name, value) for word in (option, text)]
    return shlex.join([*words, "--", *settings.args] if settings.args and verb != "review" else words)


def _spellings(name: str, value: Any) -> Iterator[str]:
    if name == "kwargs":
        yield json.dumps(value, default=repr, skipkeys=True)
    elif name == "prefer":
        yield from map(" beats ".join, value)
    elif name == "thresholds":
        yield from _spellings("", value.model_dump(exclude_defaults=True))
    elif isinstance(value, dict):
        yield from (f"{key}={_spell(item)}" for key, item in value.items())
    elif isinstance(value, tuple):
        yield from value
    else:
        yield _spell(value)


def _spell(value: Any) -> str:
    if not callable(value):
        return str(value)
    named = value if hasattr(value, "__qualname__") else type(value)
    return f"{named.__module__}:{named.__qualname__}"
