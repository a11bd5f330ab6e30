"""The user's say on which columns of a log mean what."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Columns:
    """Column names that override what `review` would work out. Letter case and spacing are ignored."""

    # Names or shell-style patterns, such as "rew_*".
    terms: tuple[str, ...] | None = None
    total: str | None = None
    episode: str | None = None
    step: str | None = None
    success: str | None = None
    length: str | None = None
