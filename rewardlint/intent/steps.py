"""Pool the steps of many episodes into columns."""

from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.base import Bools
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.measurements import Measurements, Steps


def all_episodes(measured: Measurements) -> list[Episode]:
    scored = [episode for behaviour in measured.behaviours for episode in behaviour.episodes]
    return [episode for episode in (*scored, *measured.exploration) if len(episode)]


def last_steps(episodes: Sequence[Episode], *endings: str) -> Bools:
    """Marks the last step of each episode that ended in one of these ways."""
    marks = np.zeros(sum(map(len, episodes)), bool)
    marks[np.cumsum([len(e) for e in episodes], dtype=int) - 1] = [e.ending in endings for e in episodes]
    return marks


def pool(episodes: Sequence[Episode], names: Sequence[str], explored: Steps | None = None) -> Steps:
    """The episodes' steps in order, and after them the explored ones."""
    extra = explored or Steps(np.zeros(0), {}, np.zeros(0, bool))
    unpaid = np.zeros(len(extra.rewards))
    return Steps(
        rewards=np.concatenate([*(episode.rewards for episode in episodes), extra.rewards]),
        terms={
            name: np.concatenate(
                [*(episode.term(name) for episode in episodes), extra.terms.get(name, unpaid)]
            )
            for name in names
        },
        terminated=np.concatenate([last_steps(episodes, "terminated"), extra.terminated]),
    )
