"""What counts as the goal."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from rewardlint.evidence.base import Bools, Floats, Record
from rewardlint.evidence.episodes import Episode


class Goal(Record):
    """A `flag` is raised by the environment or the user. An `ending` is told by what its last step pays."""

    kind: Literal["flag", "ending", "none"] = "none"
    flag: str | None = None
    # An ending is the goal if these terms, or with none the whole reward, pay more than `threshold`.
    terms: tuple[str, ...] = ()
    threshold: float = 0.0
    # No prize marks it, so it is a guess that supports warnings only.
    presumed: bool = False

    @property
    def known(self) -> bool:
        return self.kind != "none"

    def pays(self, rewards: Floats, terms: Mapping[str, Floats]) -> Bools:
        """Which steps pay what the goal's ending pays."""
        paid = sum((terms.get(name, 0.0) for name in self.terms), np.zeros(len(rewards)))
        return np.asarray((paid if self.terms else rewards) > self.threshold)

    def label(self, episode: Episode) -> Episode:
        """The episode with its `success` filled in."""
        if self.kind == "flag":
            return episode
        if self.kind == "none":
            return replace(episode, success=None)
        success = np.zeros(len(episode), bool)
        if episode.ending == "terminated":
            success[-1] = self.pays(episode.rewards, episode.terms)[-1]
        return replace(episode, success=success)
