"""Read from a step's tape which condition ended the episode."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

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


def causes_before_time_limit(
    cause: Cause, happened: Sequence[tuple[int, Sym]], flag_at: Callable[[int], Any]
) -> Iterator[tuple[str, Any]]:
    """The same, for a flag that was already set when the time limit set it again."""
    for place, (_, sym) in reversed(list(enumerate(happened))):
        inner, before = cause.assignments.get(sym), happened[:place]
        if inner is None or inner.is_time_limit:
            continue
        if sym not in cause.proofs:
            yield from causes_before_time_limit(inner, before, flag_at)
            return
        proof, latest = cause.proofs[sym], {each: time for time, each in before}
        if proof is None or (proof in latest and flag_at(latest[proof])):
            yield from causes_of_ending(inner, np.True_, before, flag_at)
        return
