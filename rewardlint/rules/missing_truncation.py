"""A time limit is reported as `terminated`, a real end as `truncated`, or there is no limit at all.

Learners treat `terminated` as "nothing follows" and bootstrap past `truncated`. Mixing them up teaches
that good states are sometimes worthless, or that a crash is not the end (Pardo and others, 2018).

## How it is measured

- Error: different episodes are all terminated at one step, and the observation does not tell the time.
- Error: episodes are truncated before the limit, on a step that is a success or pays like an ending.
- Warning: they are truncated at a step that depends on the actions, but nothing marks it as an end.
- Warning: some behaviour is still going after 10,000 steps, and after as many as any count or table in the
  environment allows for.
- Warning: the first case, in the old Gym API, whose `step` has one flag for both kinds of ending.

## Stays quiet on

A fixed horizon whose clock is in the observation, `TimeLimit`, and limits drawn at random.

## What to do

Return time limits as `truncated` and real ends as `terminated`. If training adds its own limit, say so
with `--max-steps`.
"""

from collections import defaultdict

import numpy as np

from rewardlint.evidence.claims import BREACH, Claim
from rewardlint.evidence.clock import clock_in
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import finding

RULE = "missing-truncation"
# Fewer episodes may end on one step by chance.
ENDING_TOGETHER = 3
# Of each behaviour, and of random exploration: the episodes in which a clock is looked for.
CLOCK_EPISODES, CLOCK_RANDOM_EPISODES = 6, 20


def check(case: Case) -> Outcome:
    endurance = case.measured.endurance
    if problem := _terminated_by_clock(case) or _truncated_at_end(case) or _endless(case):
        return found(problem)
    if case.horizon:
        return passed(f"Episodes are ended correctly at step {case.horizon:,}.")
    if any(e.ending == "cut" for e in case.episodes) and (endurance is None or endurance.out_of_time):
        return inconclusive("There was no time to play an episode to its end. Give more with --timeout.")
    return passed("Every behaviour's episodes end.")


def _terminated_by_clock(case: Case) -> Finding | None:
    played_on = list(case.measured.endurance.episodes) if case.measured.endurance else []
    limit = max(map(len, played_on)) if played_on else case.horizon
    timed_out = [episode for episode in played_on or case.episodes if len(episode) == limit]
    if len(timed_out) < ENDING_TOGETHER or any(episode.ending != "terminated" for episode in timed_out):
        return None
    varied = [episode for b in case.measured.behaviours for episode in b.episodes[:CLOCK_EPISODES]]
    clock = clock_in(
        [e for e in (*played_on, *varied, *case.measured.exploration[:CLOCK_RANDOM_EPISODES]) if len(e)]
    )
    if clock == "shown":
        return None
    causes = {episode.cause for episode in timed_out}
    ending = next((each for each in case.landmarks.endings if causes == {each.cause}), None)
    at = case.landmarks.time_limit or ending
    if case.measured.lacks_truncation_flag:
        message = (
            f"Episodes are `done` at step {limit:,}, and the observation does not tell the time. The old "
            "Gym API has one flag for a time limit and a real end, so a learner takes those last states for "
            "worthless."
        )
        advice = (
            'Set `info["TimeLimit.truncated"] = True` on that step, or add the time left to the observation.'
        )
        return finding(case, RULE, "warning", message, advice, at=at)
    message = (
        f"All {len(timed_out):,} episodes that reach step {limit:,} end there as `terminated`"
        f"{f' (`{ending.cause}`)' if ending else ''}, and the observation does not tell the time. A learner "
        "takes those states for worthless."
    )
    advice = "Return the time limit as `truncated`, or add the time left to the observation."
    if clock == "unclear" or not case.measured.observed_whole:
        return finding(case, RULE, "warning", message, advice, at=at)
    different = {episode.seed: episode for episode in timed_out if not episode.succeeded} or {0: timed_out[0]}
    claim = Claim("timed-out", tuple(different.values())[: 1 if played_on else 2])
    return finding(case, RULE, "error", message, advice, at=at, ground=BREACH, claim=claim)


def _truncated_at_end(case: Case) -> Finding | None:
    longest: dict[int, int] = defaultdict(int)
    for episode in case.episodes:
        longest[episode.seed] = max(longest[episode.seed], len(episode))
    # Another behaviour went on for longer from the same seed, so this was no time limit.
    early = [e for e in case.episodes if e.ending == "truncated" and len(e) < longest[e.seed]]
    carryover = case.measured.carryover
    # Otherwise one seed's episodes may differ in length through what came before them.
    stands_alone = not (
        carryover and (carryover.leak or carryover.curriculum or carryover.schedule is not None)
    )
    if not (early and case.measured.reproducible and stands_alone):
        return None
    # What the time limit itself pays, such as a final score, does not mark a real end.
    timed_out = [e for e in case.episodes if e.ending == "truncated" and len(e) == longest[e.seed]]
    limit = max(map(len, timed_out), default=0)
    at_limit = [episode for episode in timed_out if len(episode) == limit > max(map(len, early))]
    usual = [(e, slice(-1)) for e in case.episodes] + [(e, slice(-1, None)) for e in at_limit]
    rewards = np.concatenate([episode.rewards[steps] for episode, steps in usual])
    low, high = (rewards.min(), rewards.max()) if len(rewards) else (0, 0)
    margin = (high - low) / 4 + 1e-6 * max(abs(low), abs(high))
    last_only = [name for name in case.terms if not any(e.term(name)[steps].any() for e, steps in usual)]

    def is_an_end(episode: Episode) -> bool:
        stands_out = not low - margin <= episode.rewards[-1] <= high + margin
        own_term = any(episode.term(name)[-1] for name in last_only)
        return stands_out or own_term or (episode.success is not None and bool(episode.success[-1]))

    ends = [episode for episode in early if is_an_end(episode)]
    shown = min(ends or early, key=len)
    message = (
        f"An episode is `truncated` on step {len(shown)}, where other actions go on for "
        f"{longest[shown.seed]} steps. A learner bootstraps past it, as if the episode could have gone on."
    )
    advice = (
        "Return real ends, such as a crash or the goal, as `terminated`. Keep `truncated` for time limits."
    )
    at = case.landmarks.truncated
    if not ends:
        return finding(case, RULE, "warning", message, advice, at=at)
    return finding(
        case, RULE, "error", message, advice, at=at, ground=BREACH, claim=Claim("truncated-early", (shown,))
    )


def _endless(case: Case) -> Finding | None:
    if not (case.measured.endurance and case.measured.endurance.endless):
        return None
    name, steps = case.measured.endurance.endless
    message = f"There is no time limit: the behaviour '{name}' was still going after {steps:,} steps."
    advice = (
        "Truncate episodes, for example with TimeLimit. If training adds a limit, give it with --max-steps."
    )
    return finding(case, RULE, "warning", message, advice, at=case.landmarks.truncated)


register(
    Rule(RULE, __doc__, check, rank=30, explains="nothing", weights_help=False, log_lacks="the observations")
)
