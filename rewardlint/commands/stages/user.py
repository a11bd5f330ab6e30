"""The user's own behaviours: their policies and their recorded episodes."""

from collections.abc import Sequence
from dataclasses import replace

from rewardlint.commands.stages.audit import Audit
from rewardlint.config.settings import EVERY_POLICY, Settings
from rewardlint.evidence.episodes import Behaviour, Episode
from rewardlint.evidence.errors import RewardlintError
from rewardlint.probes.demos import Demonstrated, replay_recordings
from rewardlint.probes.lab import Trial
from rewardlint.probes.user import UserPolicy

DEMOS = "demos"
# Different demonstrations from one start are different behaviours. This many are scored.
MOST_BEHAVIOURS = 4
MOST_NAMED = 5


def user_policies(settings: Settings) -> list[UserPolicy]:
    statistics = settings.vec_normalize
    return [
        UserPolicy(name, source, statistics.get(name, statistics.get(EVERY_POLICY)))
        for name, source in settings.policies.items()
    ]


def replay_demos(audit: Audit) -> list[str]:
    """Sets `audit.demos` and adds their trials. It comes before any other scoring. Returns remarks."""
    if not audit.settings.demos:
        return []
    scheduler = audit.scheduler
    replayed = scheduler.run(DEMOS, replay_recordings, audit.settings.demos, time_share=0.3)
    if replayed is None:
        return ["The demonstrations could not be replayed in the time. Give it more with --timeout."]
    rejected = "; ".join(replayed.rejected[:MOST_NAMED])
    if len(replayed.rejected) > MOST_NAMED:
        rejected += f"; and {len(replayed.rejected) - MOST_NAMED} more"
    if not replayed.episodes and audit.settings.pins:  # They were recorded at another stage of training.
        return [f"No demonstration reproduces with these values pinned: {rejected}."]
    if not replayed.episodes:
        raise RewardlintError(
            f"No demonstration reproduces: {rejected or 'none was played'}. Each must start with "
            "`env.reset(seed=SEED)` on this environment, with the same arguments and wrappers."
        )
    audit.demos = replayed.episodes
    groups = _one_for_each_seed(replayed.episodes)
    if scheduler.bench.varied:
        # Behaviours are compared seed by seed, so the others play the demonstrations' seeds first.
        groups = groups[:1]
        scheduler.bench = replace(scheduler.bench, first_seeds=tuple(each.seed for each in groups[0]))
    for number, episodes in enumerate(groups[:MOST_BEHAVIOURS], 1):
        name = DEMOS if number == 1 else f"{DEMOS} {number}"
        policy = Demonstrated({each.seed: each.actions for each in episodes})
        audit.trials[name] = Trial(
            Behaviour(name, "user", "user", tuple(episodes), "your demonstrations"), policy
        )
    left_out = f" Left out: {rejected}." if rejected else ""
    return [f"Replayed {len(replayed.episodes)} of {replayed.total} demonstration(s).{left_out}"]


def _one_for_each_seed(episodes: Sequence[Episode]) -> list[list[Episode]]:
    """Groups in which no seed comes twice. Repeats of an episode are dropped."""
    groups: list[dict[int, Episode]] = []
    for episode in {(each.seed, each.actions.tobytes()): each for each in episodes}.values():
        if all(episode.seed in group for group in groups):
            groups.append({})
        next(group for group in groups if episode.seed not in group)[episode.seed] = episode
    return [list(group.values()) for group in groups]
