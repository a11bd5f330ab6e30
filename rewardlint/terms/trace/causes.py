"""Read from a step's tape which condition ended the episode."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rewardlint.terms.flow.graph import Sym
from rewardlint.terms.outline.endings import Cause


def causes_of_ending(
    cause: Cause, ended: Any, happened: Sequence[tuple[int, Sym]], flag_at: Callable[[int], Any]
) -> Iterator[tuple[str, Any]]:
    """Each condition that may have decided `terminated`, and whether it did: a flag, or one a row."""
    if cause.condition:
        yield cause.condition.cause, ended
    elif cause.operands:
        latest = {sym: time for time, sym in happened}
        for operand, deciding, inner in cause.operands[:-1]:
            if operand in latest:
                flag = flag_at(latest[operand])
                decides = ended & (flag if deciding else ~flag)
                yield from causes_of_ending(inner, decides, happened, flag_at)
                ended = ended & ~decides
        yield from causes_of_ending(cause.operands[-1][2], ended, happened, flag_at)
    elif places := [place for place, (_, sym) in enumerate(happened) if sym in cause.assignments]:
        # What a later turn of a loop computed had no part in this assignment.
        last = places[-1]
        yield from causes_of_ending(cause.assignments[happened[last][1]], ended, happened[:last], flag_at)
