"""One colour for a term everywhere on the page."""

from collections.abc import Sequence

# As many as stay apart for colour-blind readers; page.css defines them. Further terms share a grey.
COLOURS = 7


def colour(position: int) -> str:
    """The name of a CSS variable."""
    return f"--term-{position + 1}" if position < COLOURS else "--term-other"


def term_colours(names: Sequence[str]) -> dict[str, str]:
    return {name: colour(position) for position, name in enumerate(names)}
