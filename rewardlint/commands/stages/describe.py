"""Say and show what the behaviours that a report names do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mode

import numpy as np

from rewardlint.commands.stages.audit import Audit
from rewardlint.evidence.conduct import Conduct, Frame, Scene
from rewardlint.evidence.episodes import Behaviour, Episode
from rewardlint.evidence.findings import SEVERITY_RANK, Finding
from rewardlint.evidence.report import BehaviourSummary
from rewardlint.probes.frames import strips
from rewardlint.probes.policies import Scripted
from rewardlint.probes.quantities import Readings, Rerun, watch
from rewardlint.verdict.case import Case
from rewardlint.verdict.conduct.actions import ActionWords
from rewardlint.verdict.conduct.portraits import Observer
from rewardlint.verdict.conduct.repetition import telling_steps
from rewardlint.verdict.conduct.vocabulary import looks_like_the_aim
from rewardlint.verdict.summaries import summarise_behaviour

# Episodes of each behaviour that are played again: enough to tell a habit from luck.
EPISODES = 3
# Beyond one episode of each behaviour shown, describing takes this part of the run's steps, up to a cap.
PART_OF_STEPS, MOST_STEPS = 0.05, 4000
TIME_SHARE = 0.3
# The behaviours that make the best contrast, where no finding names one.
CONTRASTING_AIMS = ("metric", "goal", "user", "task", "idle", "random")
# A behaviour within this part of the best paid one's value and success rate is likely a variant of it.
MUCH_THE_SAME = 0.1

Pair = tuple[str, str]


@dataclass(frozen=True)
class Described:
    conduct: Conduct | None = None
    frames: dict[str, tuple[Frame, ...]] = field(default_factory=dict)
    scenes: dict[tuple[str, ...], Scene] = field(default_factory=dict)


def describe(audit: Audit, case: Case, findings: Sequence[Finding]) -> Described:
    behaviours = {name: standing.behaviour for name, standing in case.standings.items()}
    if not behaviours:
        return Described()
    ranking = sorted((summarise_behaviour(case, s) for s in case.standings.values()), key=lambda s: -s.value)
    pairs = _pairs(findings, behaviours)
    best = _best_paid(ranking, pairs)
    rivals = [name for name in _rivals(ranking, pairs) if not _act_alike(behaviours[name], behaviours[best])]
    shown = list(dict.fromkeys([best, *rivals[:1], *(name for pair in pairs for name in pair)]))
    # Under random actions, whatever behaviour can change does change.
    others = [name for name in rivals if not pairs or behaviours[name].aim == "random"]
    reruns = _reruns(audit, [behaviours[name] for name in dict.fromkeys([*shown, *others])], len(shown))
    readings = audit.scheduler.run("description", watch, reruns, looks_like_the_aim, time_share=TIME_SHARE)
    readings = readings or Readings()

    observer = Observer(readings.episodes, case.terms.keys())
    contrast = None if pairs or audit.settings.metric else observer.better_at_the_aim(best)
    portrayed = (best, contrast) if contrast else (best, *rivals[:1])
    words = ActionWords(case.actions, readings.action_names)
    conduct = observer.conduct([behaviours[name] for name in portrayed], words, case.horizon)
    scenes = {names: scene for names in (portrayed, *pairs) if (scene := observer.scene(names))}
    filmed = {
        name: readings.episodes[name][scenes[pair].seed].episode
        for pair in reversed(pairs)
        if pair in scenes
        for name in pair
    }
    conduct = conduct.model_copy(update={"metrics": ()}) if audit.settings.metric else conduct
    return Described(conduct, _frames(audit, filmed), scenes)


def _pairs(findings: Sequence[Finding], known: Mapping[str, Behaviour]) -> list[Pair]:
    """Each exploit with the behaviour that was wanted, of the worst finding first."""
    loud = sorted((f for f in findings if f.severity != "note"), key=lambda f: -SEVERITY_RANK[f.severity])
    named = ((f.exploit, f.wanted) for f in loud if f.exploit and f.wanted)
    return list(dict.fromkeys(pair for pair in named if set(pair) <= known.keys()))


def _best_paid(ranking: Sequence[BehaviourSummary], pairs: Sequence[Pair]) -> str:
    """Of those that tie, one that a finding names."""
    tied = [each.name for each in ranking if np.isclose(each.value, ranking[0].value, rtol=1e-9, atol=0)]
    return next((name for pair in pairs for name in pair if name in tied), ranking[0].name)


def _rivals(ranking: Sequence[BehaviourSummary], pairs: Sequence[Pair]) -> list[str]:
    """Every behaviour, the likeliest contrast first: a finding's, then one that does the task better."""
    top = ranking[0]

    def likelihood(each: BehaviourSummary) -> tuple[float, float, bool, int]:
        more_success = (each.success_rate or 0) - (top.success_rate or 0)
        more_metric = 0 if each.metric is None or top.metric is None else each.metric - top.metric
        is_much_the_same = top.value - each.value < MUCH_THE_SAME * abs(top.value) and each.aim != "idle"
        order = CONTRASTING_AIMS.index(each.aim) if each.aim in CONTRASTING_AIMS else len(CONTRASTING_AIMS)
        return -max(more_metric, 0), -more_success * (more_success > MUCH_THE_SAME), is_much_the_same, order

    named = reversed(pairs[0]) if pairs else ()
    return list(dict.fromkeys([*named, *(each.name for each in sorted(ranking, key=likelihood))]))


def _act_alike(first: Behaviour, second: Behaviour) -> bool:
    both = zip(first.episodes[:EPISODES], second.episodes, strict=False)
    return all(np.array_equal(ours.actions, theirs.actions) for ours, theirs in both)


def _reruns(audit: Audit, behaviours: Sequence[Behaviour], needed: int) -> list[Rerun]:
    """One episode each of the first `needed` behaviours, and then as many more as the steps allow."""
    steps_left = min(PART_OF_STEPS * audit.scheduler.steps, MOST_STEPS)
    # A plan may stop before the episode does, and counts over unequal stretches would not compare.
    longest = min((len(e) for e in behaviours[0].episodes if e.ending == "cut"), default=audit.budget.cap)
    reruns = []
    for turn, index in enumerate(_typical_first(behaviours[:needed])[:EPISODES]):
        for rank, behaviour in enumerate(behaviours):
            for episode in filter(len, behaviour.episodes[index : index + 1]):
                is_needed = turn == 0 and rank < needed
                if is_needed or len(episode) <= steps_left:
                    steps_left -= 0 if is_needed else len(episode)
                    reruns.append(_rerun(audit, behaviour.name, episode, longest))
    return reruns


def _typical_first(behaviours: Sequence[Behaviour]) -> list[int]:
    """The episodes' numbers, first those in which each behaviour ends as it most often does."""
    endings = [[(episode.ending, episode.succeeded) for episode in each.episodes] for each in behaviours]
    usual = [mode(each) for each in endings]
    numbers = range(min(map(len, endings)))
    return sorted(numbers, key=lambda at: [each[at] != way for each, way in zip(endings, usual, strict=True)])


def _rerun(audit: Audit, name: str, episode: Episode, longest: int) -> Rerun:
    """Where a seed does not fix the episode, old actions would be played blind, so the policy acts anew."""
    is_blind = not audit.survey.reproducible and name in audit.trials
    policy = audit.trials[name].policy if is_blind else Scripted(episode.actions)
    return Rerun(name, policy, episode.seed, longest if is_blind else min(len(episode), longest))


def _frames(audit: Audit, episodes: Mapping[str, Episode]) -> dict[str, tuple[Frame, ...]]:
    if not (episodes and audit.survey.renders):
        return {}
    shots = {name: (episode, telling_steps(episode)) for name, episode in episodes.items()}
    return audit.scheduler.run("frames", strips, shots, time_share=TIME_SHARE) or {}
