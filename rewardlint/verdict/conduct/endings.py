"""How a behaviour's episodes end, in one sentence."""

from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.numbers import counted, percent

# Rarer ways of ending are left to episodes.csv.
WAYS_TOLD = 2


def how_it_ends(episodes: Sequence[Episode], horizon: int | None) -> str:
    """`horizon` is the step at which the environment ends every episode that gets so far."""
    ways: dict[tuple[bool, str], list[Episode]] = {}
    for episode in episodes:
        ways.setdefault((episode.succeeded, _ending(episode, horizon)), []).append(episode)
    told = sorted(ways.items(), key=lambda way: -len(way[1]))[:WAYS_TOLD]
    phrases = [_phrase(ending, alike) for (_, ending), alike in told]
    if len(ways) > 1:
        shares = [percent(len(alike) / len(episodes)) for _, alike in told]
        phrases = [f"{phrases[0]} in {shares[0]} of episodes", f"{phrases[1]} in {shares[1]}"]
    has_goal = any(episode.success is not None for episode in episodes)
    if has_goal and not any(succeeded for succeeded, _ in ways):
        return f"It never reaches the goal, and {', and '.join(phrases)}."
    return f"It {', and '.join(phrases)}."


def _ending(episode: Episode, horizon: int | None) -> str:
    if episode.ending == "cut":
        return "is still going"
    if episode.ending == "truncated":
        return "runs to the time limit" if horizon in (None, len(episode)) else "is truncated"
    if len(episode) == horizon and not episode.succeeded:
        return "runs to the end of the episode"
    return f"terminates on `{episode.cause}`" if episode.cause else "terminates"


def _phrase(ending: str, alike: Sequence[Episode]) -> str:
    lengths = [len(episode) for episode in alike]
    arrivals = [int(e.success.argmax()) + 1 for e in alike if e.success is not None and e.succeeded]
    if arrivals == lengths:
        return f"reaches the goal after {_steps(lengths)}"
    if arrivals:
        return f"reaches the goal after {_steps(arrivals)} and then {ending} after {_steps(lengths)}"
    return f"{ending} after {_steps(lengths)}"


def _steps(counts: Sequence[int]) -> str:
    return f"{'about ' * (len(set(counts)) > 1)}{counted(round(float(np.mean(counts))), 'step')}"
