"""Compare two behaviours on the seeds that they share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Episode, discounted, tail

# A rate of reward that changed by more than this share between an episode's last two laps is not steady.
STEADY = 0.25
# Returns this close, relative to their size, are equal but for rounding.
TIE = 1e-6


def margin(samples: Floats) -> float:
    """Half the width of the 95% interval of their mean."""
    degrees = len(samples) - 1
    if degrees < 1:
        return 0.0
    from scipy.special import stdtrit

    return float(stdtrit(degrees, 0.975) * samples.std(ddof=1) / np.sqrt(len(samples)))


@dataclass(frozen=True)
class Gap:
    """By how much one behaviour out-earns another."""

    first: float
    second: float
    margin: float
    # Under the guesses about both tails that are least favourable to the first.
    worst: float
    # The seeds that it was measured on.
    count: int

    @property
    def mean(self) -> float:
        return self.first - self.second

    @property
    def rounding(self) -> float:
        return TIE * max(abs(self.first), abs(self.second))

    @property
    def holds(self) -> bool:
        """The first earns at least as much on these seeds, whatever the tails."""
        return self.worst >= -self.rounding

    @property
    def certain(self) -> bool:
        """It would on other seeds too."""
        return self.worst - self.margin >= -self.rounding

    @property
    def clearly_more(self) -> bool:
        return self.mean - self.margin > self.rounding


def compare(first: Sequence[Episode], second: Sequence[Episode], names: Sequence[str], gamma: float) -> Gap:
    shared = min(len(first), len(second))
    ours, theirs = (_returns(episodes[:shared], names, gamma) for episodes in (first, second))
    return Gap(
        first=float(ours[0].mean()),
        second=float(theirs[0].mean()),
        margin=margin(ours[0] - theirs[0]),
        worst=float(ours.mean(axis=1).min() - theirs.mean(axis=1).max()),
        count=shared,
    )


def _returns(episodes: Sequence[Episode], names: Sequence[str], gamma: float) -> Floats:
    """A row for each plausible tail, the likeliest first, and a column for each episode."""
    rewards = [episode.ledger(names).sum(axis=1) for episode in episodes]
    heads = np.array([discounted(paid, gamma) for paid in rewards])
    last, earlier = (
        np.array([tail(paid, gamma, back) * e.has_tail for paid, e in zip(rewards, episodes, strict=True)])
        for back in (0, 1)
    )
    change = abs((last - earlier).mean()) - margin(last - earlier)
    if change <= 0:
        return np.array([heads + last])
    steady = change <= STEADY * max(abs(last.mean()), abs(earlier.mean()))
    return np.asarray(heads + np.array([last, earlier] if steady else [last, earlier, 0 * last]))
