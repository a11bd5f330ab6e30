"""Tell which early endings are failures, where no goal is known: by what each pays and what it cuts off."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from rewardlint.evidence.episodes import Behaviour, Episode, discounted
from rewardlint.evidence.measurements import Measurements, Steps
from rewardlint.evidence.words import FAILURE, SUCCESS, hints, words

# "likely" supports warnings only.
Failure = Literal["sure", "likely"]

# Shorter episodes share a length by chance.
SHORTEST_HORIZON = 8
# Lengths that vary by more than this share of their mean come from chance, not from intent.
CHANCY_LENGTHS = 0.5
MUCH_LONGER = 2


def find_horizon(episodes: Sequence[Episode]) -> int | None:
    """The step at which the environment ends every episode that gets so far."""
    longest = max(map(len, episodes), default=0)
    there = [episode for episode in episodes if len(episode) == longest]
    if not there or any(episode.ending == "cut" for episode in there):
        return None
    if any(episode.ending == "truncated" for episode in there):
        return longest
    ways = {(episode.observations[-1].tobytes(), episode.actions.tobytes()) for episode in there}
    lengths = Counter(map(len, episodes))
    just_short = lengths[longest - 1] + lengths[longest - 2]
    return longest if longest >= SHORTEST_HORIZON and len(ways) >= 3 + 2 * just_short else None


def early_endings(episodes: Sequence[Episode], horizon: int | None) -> dict[str | None, list[Episode]]:
    """By the condition in the source that ended them."""
    groups: dict[str | None, list[Episode]] = {}
    for episode in episodes:
        if episode.ending == "terminated" and len(episode) != horizon:
            groups.setdefault(episode.cause, []).append(episode)
    return groups


def failure_of(ended: Sequence[Episode], measured: Measurements, steps: Steps) -> Failure | None:
    """The episodes share a cause."""
    inner = ~steps.terminated
    if not inner.any():
        return None
    wage = any(term.role == "alive" for term in measured.terms)
    if charges(ended, measured, steps) or (wage and np.median(steps.rewards[inner]) > 0):
        return "sure"
    cause = ended[0].cause
    lengths = {
        behaviour: [len(e) for e in behaviour.episodes if e.ending == "terminated" and e.cause == cause]
        for behaviour in measured.behaviours
    }
    if steps.rewards[inner].mean() > 0 and any(_by_chance(*pair) for pair in lengths.items()):
        return "sure"
    if _is_called_failure(cause):
        return "likely"
    best = max(
        measured.behaviours,
        key=lambda b: np.mean([discounted(e.rewards, measured.gamma) for e in b.episodes]),
    )
    usual = np.median([len(episode) for episode in ended])
    if wage or all(e.rewards.sum() > 0 and len(e) > MUCH_LONGER * usual for e in best.episodes[:1]):
        return "likely"  # It cuts off pay.
    # What comes of doing nothing is not the goal, unless acting brings it much sooner.
    idle = [n for b, n in lengths.items() if b.aim == "idle" and len(n) == len(b.episodes)]
    quickest = min((np.mean(n) for n in lengths.values() if n), default=usual)
    return "likely" if idle and np.mean(idle[0]) < MUCH_LONGER * quickest else None


def _is_called_failure(cause: str | None) -> bool:
    said = cause or ""
    return hints(said, FAILURE) and not hints(said, SUCCESS) and "not" not in words(said)


def charges(ended: Sequence[Episode], measured: Measurements, steps: Steps) -> bool:
    """Its last step pays less than most others: it is fined, or it comes when the task has gone badly."""
    inner = ~steps.terminated
    running = [
        t.name
        for t in measured.terms
        if t.is_difference or (t.role == "cost" and steps.terms[t.name][inner].any())
    ]
    judged = [term.name for term in measured.terms if term.name not in running and term.potential != "exact"]
    usual = sum((steps.terms[name][inner] for name in judged), np.zeros(inner.sum()))
    final = [sum(episode.term(name)[-1] for name in judged) for episode in ended]
    return bool(usual.size and np.percentile(final, 75) < np.percentile(usual, 25))


def _by_chance(behaviour: Behaviour, lengths: list[int]) -> bool:
    """Under one held action a goal comes on time. What strikes at random is an accident."""
    some_spared = 3 < len(lengths) < len(behaviour.episodes)
    held = behaviour.aim in ("saturated", "constant")
    return bool(held and some_spared and np.std(lengths) > CHANCY_LENGTHS * np.mean(lengths))
