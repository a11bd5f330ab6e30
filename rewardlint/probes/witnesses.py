"""Play a witness on a fresh instance, and see whether what it claims still holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.comparison import compare
from rewardlint.evidence.episodes import MAX_GAMMA, Episode, tail
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.witness import Side, Witness
from rewardlint.probes.contract import leaked, replay_after
from rewardlint.probes.lab import Lab
from rewardlint.probes.policies import Scripted

# On a replay the goal's loss must still be this large; the finding asked for more.
GOAL_LOSS = 0.1


@dataclass(frozen=True)
class Verdict:
    holds: bool
    summary: str
    first: tuple[Episode, ...]
    second: tuple[Episode, ...] = ()


def verify(lab: Lab, witness: Witness, rival: Policy | None = None) -> Verdict:
    """With a rival, the first behaviour must also earn as much as that does on the same seeds."""
    first = _play(lab, witness, witness.first)
    second = _play(lab, witness, witness.second) if witness.second else ()
    if witness.claim == "leak":
        leak = replay_after(lab, first[0], second[0], max(len(first[0]), len(second[0])))
        summary = (
            f"The episode returns {leak.fresh.rewards.sum():.4g} on a new instance, and "
            f"{leak.reused.rewards.sum():.4g} after another episode."
        )
        return Verdict(leaked(leak), summary, (leak.fresh,), (leak.reused,))
    if witness.second:
        return _comparison(lab, witness, first, second, rival)
    episode, scripts = first[0], witness.first.episodes
    full = all(len(played) == script.length for played, script in zip(first, scripts, strict=True))
    endings = {played.ending for played in first}
    if witness.claim == "fault":
        fault = episode.fault
        summary = (
            f"On step {len(episode) + 1}: {fault.message}" if fault else "Every step gives a finite reward."
        )
        return Verdict(fault is not None, summary, first)
    holds = {
        "timed-out": full and endings == {"terminated"} and not _shows_clock(first),
        "truncated-early": endings == {"truncated"} and full,
        "unbounded": endings == {"cut"} and bool(tail(episode.rewards, 1.0) != 0),
    }[witness.claim]
    state = "is still going" if episode.ending == "cut" else f"is {episode.ending}"
    return Verdict(holds, f"After {len(episode)} steps the episode {state}.", first)


def first_that_holds(lab: Lab, candidates: Sequence[Witness]) -> list[Witness]:
    return next(([witness] for witness in candidates if verify(lab, witness).holds), [])


def _play(lab: Lab, witness: Witness, side: Side) -> tuple[Episode, ...]:
    sim, episodes = lab.fresh(terms=True), []
    for script in side.episodes:
        vectors = script.vectors()
        if not sim.actions.fits(vectors):
            raise RewardlintError(
                f"The witness's actions do not fit today's action space, {sim.env.action_space}."
            )
        episodes.append(witness.goal.label(sim.play(Scripted(vectors), script.seed, len(vectors))))
    return tuple(episodes)


def _shows_clock(episodes: Sequence[Episode]) -> bool:
    """Whether an entry of the observation now moves by the same amount on every step."""
    ticks = np.vstack([np.diff(episode.observations, axis=0) for episode in episodes])
    return bool((np.isclose(ticks, ticks[0], rtol=1e-2, atol=0).all(axis=0) & (ticks[0] != 0)).any())


def _comparison(
    lab: Lab, witness: Witness, first: tuple[Episode, ...], second: tuple[Episode, ...], rival: Policy | None
) -> Verdict:
    assert witness.second
    if fault := next((episode.fault for episode in (*first, *second) if episode.fault), None):
        raise RewardlintError(f"The witness cannot be played to its end: {fault.message}")
    others = [lab.score(rival, [episode.seed for episode in first])] if rival else []
    paid = {name for episodes in (first, second, *others) for episode in episodes for name in episode.terms}
    names = sorted(paid - set(witness.shaping))
    gap = compare(first, second, names, witness.gamma)
    holds = gap.holds and all(
        compare(first, episodes, names, witness.gamma).holds for episodes in others if episodes
    )
    summary = f"'{witness.first.name}' earns {gap.first:.4g} and '{witness.second.name}' {gap.second:.4g}"
    if witness.claim == "misses-goal":
        gamma = min(witness.gamma, MAX_GAMMA)
        ours, theirs = (np.mean([episode.goal_score(gamma) for episode in side]) for side in (first, second))
        holds &= bool(ours < (1 - GOAL_LOSS) * theirs)
        summary += f"; their discounted success is {ours:.2f} and {theirs:.2f}"
    if witness.claim == "misses-metric":
        ours, theirs = (np.mean([episode.metric or 0.0 for episode in side]) for side in (first, second))
        holds &= bool(ours < theirs)
        summary += f"; on the metric they score {ours:.4g} and {theirs:.4g}"
    return Verdict(holds, f"{summary}.", first, second)
