"""Whether an observation tells the time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import numpy as np

from rewardlint.evidence.episodes import Episode

# It does if a linear function of it explains this share of the variance of the step number.
CLOCK_FIT = 0.97
# A clock may turn round this often, as the sine of the hour does. Recorded data turns more.
CLOCK_TURNS = 6
# A fit needs this many steps for each entry of the observation, or it would fit anything.
STEPS_AN_ENTRY = 3
MOST_FITTED_STEPS = 20_000

Clock = Literal["shown", "hidden", "unclear"]


def clock_in(episodes: Sequence[Episode]) -> Clock:
    """The episodes must differ in their actions. "unclear" if an entry follows a script, as a price may."""
    seen = np.nan_to_num(np.vstack([e.observations[:-1] for e in episodes]), posinf=0, neginf=0).astype(float)
    t = np.concatenate([np.arange(len(episode)) for episode in episodes])
    spread = seen.std(axis=0)
    seen = (seen - seen.mean(axis=0))[:, spread > 0] / spread[spread > 0]
    if not seen.size:
        return "hidden"

    longest = int(np.argmax([len(episode) for episode in episodes]))
    begins = sum(map(len, episodes[:longest]))
    reference = seen[begins : begins + len(episodes[longest])]
    scripted = np.isclose(seen, reference[t]).all(axis=0)
    for column in reference.T[scripted]:
        moves = np.sign(np.diff(column))
        if np.count_nonzero(np.diff(moves[moves != 0])) <= CLOCK_TURNS:
            return "shown"

    kept = slice(None, None, len(t) // MOST_FITTED_STEPS + 1)
    inputs, steps = np.column_stack([np.ones(len(t)), seen])[kept], t[kept]
    if len(steps) >= STEPS_AN_ENTRY * inputs.shape[1]:
        left = steps - inputs @ np.linalg.lstsq(inputs, steps, rcond=1e-9)[0]
        if left.var() < (1 - CLOCK_FIT) * steps.var():
            return "shown"
    if scripted.any():
        return "unclear"

    # A state's number may include the time, as when one index stands for place and step.
    times = defaultdict(set)
    for row, step in zip(seen, t.tolist(), strict=True):
        times[row.tobytes()].add(step)
    return "shown" if len(times) < len(t) / 2 and max(map(len, times.values())) == 1 else "hidden"
