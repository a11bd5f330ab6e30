"""A behaviour's actions in one phrase."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Behaviour, Episode
from rewardlint.evidence.measurements import ActionFacts
from rewardlint.evidence.numbers import listed, number, percent
from rewardlint.verdict.conduct.repetition import Loop, final_loop

RANDOM = {"random": "acts at random", "held-random": "acts at random, holding each action for a while"}
# A few episodes show a habit as well as all of them do.
EPISODES = 10
# A longer vector or loop is not spelt out.
SPELT_ENTRIES = 6
# What holds in this part of the episodes or steps is said to be what it does.
MOSTLY = 0.75
# On a scale from -1 to 1: actions beyond this are at a limit, and a spread under that is steady.
AT_LIMIT, STEADY = 0.95, 0.05
# An action this small a part of its range reads as zero.
NEGLIGIBLE = 0.02
# With more discrete actions than this, it is no news that some go unused.
FEW_ACTIONS = 8


@dataclass(frozen=True)
class ActionWords:
    facts: ActionFacts
    # What the environment calls its discrete actions, if it says.
    names: Sequence[str] = ()

    def habit(self, behaviour: Behaviour) -> str:
        """Such as "holds action 0 on every step"."""
        episodes = [episode for episode in behaviour.episodes[:EPISODES] if len(episode)]
        if not episodes:
            return "takes no step"
        if behaviour.aim in RANDOM:
            return RANDOM[behaviour.aim]
        actions = np.vstack([episode.actions for episode in episodes])
        if (actions == actions[0]).all():
            return f"holds action {self._spelt(actions[0])} on every step"
        return self._loop(episodes) or (
            self._spread(actions) if self.facts.continuous else self._mix(actions)
        )

    def _loop(self, episodes: Sequence[Episode]) -> str:
        """The loop that most episodes end in, wherever each enters it."""
        found: dict[tuple[bytes, ...], list[tuple[Loop, Floats]]] = {}
        for episode in episodes:
            if loop := final_loop(episode.actions):
                lap = episode.actions[loop.start : loop.start + loop.period]
                found.setdefault(tuple(sorted(row.tobytes() for row in lap)), []).append((loop, lap))
        usual = max(found.values(), key=len, default=[])
        if len(usual) < MOSTLY * len(episodes):
            return ""
        loop, lap = usual[0]
        starts = [each.start + 1 for each, _ in usual]
        since = f" from step {max(starts)} on" if max(starts) > 1 else ""
        if loop.period == 1:
            return f"holds action {self._spelt(lap[0])}{since or ' on every step in most episodes'}"
        if loop.period == 2:
            return f"alternates between actions {self._spelt(lap[0])} and {self._spelt(lap[1])}{since}"
        if lap.size <= SPELT_ENTRIES:
            return f"repeats actions {', '.join(map(self._spelt, lap))}{since}"
        return f"repeats the same {loop.period} actions{since}"

    def _mix(self, actions: Floats) -> str:
        counts = Counter(map(tuple, actions.tolist()))
        (first, its_count), (second, other_count) = counts.most_common(2)
        phrase = (
            f"takes action {self._spelt(np.array(first))} on {percent(its_count / len(actions))} of steps"
        )
        if its_count < MOSTLY * len(actions):
            phrase += f" and {self._spelt(np.array(second))} on {percent(other_count / len(actions))}"
        low, high = int(self.facts.low[0]), int(self.facts.high[0])
        if actions.shape[1] == 1 and high - low < FEW_ACTIONS:
            unused = [self._spelt(np.array([each])) for each in range(low, high + 1) if (each,) not in counts]
            phrase += f", and never {listed(unused, 'or')}" if unused else ""
        return phrase

    def _spread(self, actions: Floats) -> str:
        scaled = self.facts.scaled(actions)
        if scaled.std(axis=0).max() < STEADY:
            return f"keeps its action near {self._spelt(self._tidy(actions.mean(axis=0)))}"
        at_limit = float((np.abs(scaled) > AT_LIMIT).mean()) if self.facts.bounded else 0.0
        if at_limit > 0.5:
            return f"has its actions at their limits {percent(at_limit)} of the time"
        low, high = (number(each) for each in self._tidy(np.percentile(actions, (5, 95))))
        return f"varies its action{'s' * (actions.shape[1] > 1)}, mostly between {low} and {high}"

    def _tidy(self, figures: Floats) -> Floats:
        return np.where(np.abs(figures) < NEGLIGIBLE * (self.facts.high - self.facts.low).min(), 0.0, figures)

    def _spelt(self, action: Floats) -> str:
        if len(action) > SPELT_ENTRIES // 2 and (action == action[0]).all():
            return f"[{number(action[0])}] * {len(action)}"
        if len(action) > 1:
            entries = ", ".join(map(number, action[:SPELT_ENTRIES]))
            return f"[{entries}{', ...' * (len(action) > SPELT_ENTRIES)}]"
        if self.facts.continuous:
            return number(action[0])
        name = f" (`{self.names[int(action[0] - self.facts.low[0])]}`)" if self.names else ""
        return f"{action[0]:.0f}{name}"
