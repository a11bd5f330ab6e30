"""Play a witness on a fresh instance, and see whether what it claims still holds."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.envs.simulator import Policy
from rewardlint.evidence.clock import clock_in
from rewardlint.evidence.comparison import Gap, compare
from rewardlint.evidence.episodes import MAX_GAMMA, Episode, tail
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.witness import MAX_STEPS, Side, Witness
from rewardlint.probes.lab import Lab, Trial
from rewardlint.probes.leaks import replay_after
from rewardlint.probes.policies import Noise, Planned, Scripted, repeating
from rewardlint.probes.replays import new_instance, replay

# On a replay the goal's loss must still be this large; the finding asked for more.
GOAL_LOSS = 0.1
# A clock shows within this many steps.
CLOCK_STEPS = 1000
# A rival that plans each episode is set against a witness on this many of its seeds.
PLANNED_SEEDS = 3


@dataclass(frozen=True)
class Verdict:
    holds: bool
    summary: str
    first: tuple[Episode, ...]
    second: tuple[Episode, ...] = ()


def verify(lab: Lab, witness: Witness) -> Verdict:
    first = _play(lab, witness, witness.first)
    if witness.rounds > 1 and not first[0].fault:
        return _after_rounds(lab, first[0], witness.rounds)
    second = _play(lab, witness, witness.second) if witness.second else ()
    if witness.claim == "leak":
        return _leak(lab, first[0], second[0])
    if witness.second:
        return _comparison(witness, first, second)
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
        "timed-out": full and endings == {"terminated"} and not _shows_clock(lab, first),
        "truncated-early": endings == {"truncated"} and full,
        "unbounded": endings == {"cut"} and bool(tail(episode.rewards, 1.0) != 0),
    }[witness.claim]
    state = "is still going" if episode.ending == "cut" else f"is {episode.ending}"
    return Verdict(holds, f"After {len(episode)} steps the episode {state}.", first)


def first_that_holds(lab: Lab, candidates: Sequence[Witness]) -> list[Witness]:
    return next(([witness] for witness in candidates if _holding(lab, witness)), [])


def still_holds(lab: Lab, witness: Witness, rivals: Sequence[Trial]) -> str:
    """What was measured; or nothing if today's code has cured it, no longer fits it, or pays a rival more."""
    verdict = _holding(lab, witness)
    if verdict is None:
        return ""
    for rival in rivals:
        pairs = _on_same_seeds(lab, verdict.first, rival)
        if pairs and not _gap(witness, *zip(*pairs, strict=True)).certain:
            return ""
    return verdict.summary


def _holding(lab: Lab, witness: Witness) -> Verdict | None:
    try:
        verdict = verify(lab, witness)
    except RewardlintError:
        return None
    return verdict if verdict.holds else None


def _on_same_seeds(lab: Lab, episodes: Sequence[Episode], rival: Trial) -> list[tuple[Episode, Episode]]:
    policy, played = rival.policy, {episode.seed: episode for episode in rival.behaviour.episodes}
    new = [episode.seed for episode in episodes if episode.seed not in played]
    if getattr(policy, "is_recorded", False):
        new = []
    cap = lab.bench.cap
    if isinstance(policy, Planned):
        new, cap = new[: max(PLANNED_SEEDS - len(episodes) + len(new), 0)], policy.length
    played |= {seed: lab.play(policy, seed, cap) for seed in new}
    return [(e, played[e.seed]) for e in episodes if e.seed in played and not played[e.seed].fault]


def _after_rounds(lab: Lab, episode: Episode, rounds: int) -> Verdict:
    rounds = max(min(rounds, MAX_STEPS // len(episode.actions)), 1)
    with new_instance(lab) as sim:
        for count in range(1, rounds + 1):
            if fault := (again := replay(sim, episode)).fault:
                summary = f"In an instance's episode {count:,}, on step {len(again) + 1}: {fault.message}"
                return Verdict(True, summary, (again,))
    return Verdict(False, f"Every step of {rounds:,} episodes gives a finite reward.", (episode,))


def _play(lab: Lab, witness: Witness, side: Side) -> tuple[Episode, ...]:
    plays, episodes = [(Scripted(script.vectors()), script.seed) for script in side.episodes], []
    with new_instance(lab) as sim:
        if not all(sim.actions.fits(script.actions) for script, _ in plays):
            raise RewardlintError(
                f"The witness's actions do not fit today's action space, {sim.env.action_space}."
            )
        longest = max((len(script.actions) for script, _ in plays), default=0)
        together = sim.play_batch(plays, longest) if sim.width > 1 else []
        for (script, seed), episode in itertools.zip_longest(plays, together):
            # In a batch, a script may have run past its end or have been given another start.
            if (
                not episode
                or episode.seed != seed
                or len(episode.actions) > len(script.actions)
                or episode.fault
            ):
                episode = sim.play(script, seed, len(script.actions))
            episodes.append(witness.goal.label(episode))
    return tuple(episodes)


def _leak(lab: Lab, before: Episode, played: Episode) -> Verdict:
    leak = replay_after(lab, before, played).leak
    if leak is None:
        return Verdict(False, "The episode before no longer changes the rewards.", (played,))
    summary = (
        f"The episode returns {leak.fresh.rewards.sum():.4g} in {len(leak.fresh)} steps on a new instance, "
        f"and {leak.reused.rewards.sum():.4g} in {len(leak.reused)} after another episode."
    )
    return Verdict(True, summary, (leak.fresh,), (leak.reused,))


def _shows_clock(lab: Lab, episodes: Sequence[Episode]) -> bool:
    """Under one script anything that drifts looks like a clock, so other actions are played too."""
    steps, choices = min(len(episodes[0]), CLOCK_STEPS), lab.plain.actions.candidates
    policies: list[Policy] = [*map(Noise, (1, 1, 5, 20, 20)), repeating(choices[0]), repeating(choices[-1])]
    others = [lab.plain.play(policy, seed, steps) for seed, policy in enumerate(policies)]
    return clock_in([episode for episode in (*episodes, *others) if len(episode)]) == "shown"


def _gap(witness: Witness, first: Sequence[Episode], second: Sequence[Episode]) -> Gap:
    paid = {name for episode in (*first, *second) for name in episode.terms}
    return compare(first, second, sorted(paid - set(witness.shaping)), witness.gamma)


def _comparison(witness: Witness, first: tuple[Episode, ...], second: tuple[Episode, ...]) -> Verdict:
    assert witness.second
    if fault := next((episode.fault for episode in (*first, *second) if episode.fault), None):
        raise RewardlintError(f"The witness cannot be played to its end: {fault.message}")
    gap = _gap(witness, first, second)
    holds = gap.holds
    summary = f"'{witness.first.name}' earns {gap.first:.4g} and '{witness.second.name}' {gap.second:.4g}"
    if witness.claim == "misses-goal":
        gamma = min(witness.gamma, MAX_GAMMA)
        ours, theirs = (np.mean([episode.goal_score(gamma) for episode in side]) for side in (first, second))
        holds &= bool(ours < (1 - GOAL_LOSS) * theirs)
        summary += f"; their discounted success is {ours:.2f} and {theirs:.2f}"
    if witness.claim == "misses-metric":
        scores = [[e.metric for e in side if e.metric is not None] for side in (first, second)]
        if not all(scores):
            return Verdict(False, f"{summary}; one of them no longer reports the metric.", first, second)
        ours, theirs = map(np.mean, scores)
        holds &= bool(ours < theirs)
        summary += f"; on the metric they score {ours:.4g} and {theirs:.4g}"
    return Verdict(holds, f"{summary}.", first, second)
