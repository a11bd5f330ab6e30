"""Give behaviours more seeds. A plan takes long to make, so each of its seeds is a job of its own."""

from collections.abc import Sequence
from dataclasses import replace

from rewardlint.commands.stages.audit import Audit
from rewardlint.evidence.episodes import Episode
from rewardlint.probes.lab import Lab, Trial, more_episodes
from rewardlint.probes.policies import Planned


def extended(audit: Audit, wanted: Sequence[tuple[Trial, int]]) -> list[Trial]:
    """Each trial on that many seeds, or on as many of the first of them as could be played."""
    scheduler = audit.scheduler
    seeds = scheduler.bench.scoring_seeds
    planning = {
        trial: [
            scheduler.start(f"{trial.behaviour.name}: seed {seed}", _plan, trial.policy, seed)
            for seed in seeds(count)[len(trial.behaviour.episodes) :]
        ]
        for trial, count in wanted
        if isinstance(trial.policy, Planned)
    }
    playing = {
        trial: scheduler.start(f"{trial.behaviour.name}: more seeds", more_episodes, trial, count)
        for trial, count in wanted
        if trial not in planning
    }
    return [
        _with(trial, [scheduler.finish(job) for job in planning[trial]])
        if trial in planning
        else next(iter(scheduler.finish(playing[trial]) or ()), trial)
        for trial, _ in wanted
    ]


def _plan(lab: Lab, policy: Planned, seed: int) -> Episode | None:
    if not lab.bench.varied:
        policy.plans[seed] = next(iter(policy.plans.values()))
    elif seed not in policy.plans:
        policy.plans[seed] = policy.planner(lab.sim if policy.needs_terms else lab.plain, seed)
    return next((episode for episode in lab.score(policy, [seed]) if not episode.fault), None)


def _with(trial: Trial, played: list[Episode | None]) -> Trial:
    assert isinstance(trial.policy, Planned)
    episodes = [each for each in played[: [*played, None].index(None)] if each]
    policy = replace(trial.policy, plans=trial.policy.plans | {each.seed: each.actions for each in episodes})
    return Trial(replace(trial.behaviour, episodes=(*trial.behaviour.episodes, *episodes)), policy)
