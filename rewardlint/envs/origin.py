"""How an environment was come by, where that is more than calling its class."""

from dataclasses import dataclass
from typing import Any

from rewardlint.envs.layers import Env

_KEY = "_rewardlint_origin"


@dataclass(frozen=True)
class Origin:
    # What was taken, guessed or left out, for the report.
    remarks: tuple[str, ...] = ()
    # The discount of the script's learner.
    gamma: float | None = None
    # Where that was found, in words: "none" if a script showed no discount. Empty without a script.
    gamma_source: str = ""
    # The learner sees several observations at once.
    stacked: bool = False


def origin_of(env: Env) -> Origin:
    found: Any = vars(env.unwrapped).get(_KEY)
    return found or Origin()


def note_origin(env: Env, origin: Origin) -> None:
    vars(env.unwrapped)[_KEY] = origin
