"""A time limit is reported as `terminated`, a real end as `truncated`, or there is no limit at all.

Learners treat `terminated` as "nothing follows" and bootstrap past `truncated`. Mixing them up teaches
that good states are sometimes worthless, or that a crash is not the end (Pardo and others, 2018).

## How it is measured

- Error: different episodes are all terminated at one step, and the observation does not tell the time.
- Error: episodes are truncated before the limit, on a step that is a success or pays like an ending.
- Warning: they are truncated at a step that depends on the actions, but nothing marks it as an end.
- Warning: some behaviour is still going after 10,000 steps.

## Stays quiet on

A fixed horizon whose clock is in the observation, `TimeLimit`, and limits drawn at random.

## What to do

Return time limits as `truncated` and real ends as `terminated`. If training adds its own limit, say so
with `--max-steps`.
"""

from collections import defaultdict

import numpy as np

from rewardlint.evidence.claims import Claim
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import finding

RULE = "missing-truncation"
GROUND = "a breach of contract"
# The observation tells the time if a linear function of it explains this share of the step number.
CLOCK_FIT = 0.97
# A clock may turn round this often, as the sine of the hour does. Recorded data turns more.
CLOCK_TURNS = 6


def check(case: Case) -> Outcome:
    findings = [f for f in (_terminated_by_clock(case), _truncated_at_end(case), _endless(case)) if f]
    if findings:
        return found(*findings[:1])
    if (
        case.horizon is None
        and any(e.ending == "cut" for e in case.episodes)
        and case.measured.search != "full"
    ):
        return inconclusive(
            "Episodes were cut short before any time limit showed. Give more time with --timeout."
        )
    if case.horizon:
        return passed(f"Episodes are ended correctly at step {case.horizon}.")
    return passed("Every behaviour's episodes end.")


def _terminated_by_clock(case: Case) -> Finding | None:
    timed_out = [e for e in case.episodes if len(e) == case.horizon]
    stopped = [e for e in timed_out if e.ending == "terminated"]
    if len(stopped) < len(timed_out) or len(stopped) < 3:
        return None
    clock = _clock(case)
    if clock == "shown":
        return None
    message = (
        f"All {len(stopped)} episodes that reach step {case.horizon} end there as `terminated`, and the "
        "observation does not tell the time. A learner takes those states for worthless."
    )
    advice = "Return the time limit as `truncated`, or add the time left to the observation."
    at = case.landmarks.time_limit
    if clock == "unclear":
        return finding(case, RULE, "warning", message, advice, at=at)
    different = {episode.seed: episode for episode in stopped if not episode.succeeded} or {0: stopped[0]}
    claim = Claim("timed-out", tuple(different.values())[:2])
    return finding(case, RULE, "error", message, advice, at=at, ground=GROUND, claim=claim)


def _clock(case: Case) -> str:
    """Whether the time is "shown" by the observation, "hidden", or "unclear"."""
    episodes = [e for b in case.measured.behaviours for e in b.episodes[:6]] + list(
        case.measured.exploration[:20]
    )
    seen = np.nan_to_num(np.vstack([episode.observations[:-1] for episode in episodes]))
    t = np.concatenate([np.arange(len(episode)) for episode in episodes])
    inputs = np.column_stack(
        [np.ones(len(t)), (seen - seen.mean(axis=0)) / np.maximum(seen.std(axis=0), 1e-12)]
    )
    if 1 - (t - inputs @ np.linalg.lstsq(inputs, t, rcond=1e-9)[0]).var() / t.var() > CLOCK_FIT:
        return "shown"
    reference = max(episodes, key=len).observations[:-1]
    scheduled = np.isclose(seen, reference[t]).all(axis=0) & (np.ptp(seen, axis=0) > 0)
    for column in reference.T[scheduled]:
        changes = np.sign(np.diff(column)[np.diff(column) != 0])
        if np.count_nonzero(np.diff(changes)) <= CLOCK_TURNS:
            return "shown"
    times = defaultdict(set)
    for row, step in zip(seen, t.tolist(), strict=True):
        times[row.tobytes()].add(step)
    if not scheduled.any() and len(times) < len(t) / 2 and max(map(len, times.values())) == 1:
        return "shown"
    return "unclear" if scheduled.any() or not case.measured.observed_whole else "hidden"


def _truncated_at_end(case: Case) -> Finding | None:
    longest: dict[int, int] = defaultdict(int)
    for episode in case.episodes:
        longest[episode.seed] = max(longest[episode.seed], len(episode))
    # Another behaviour went on for longer from the same seed, so this was no time limit.
    early = [e for e in case.episodes if e.ending == "truncated" and len(e) < longest[e.seed]]
    if not early:
        return None
    inner = np.concatenate([episode.rewards[:-1] for episode in case.episodes])
    low, high = (inner.min(), inner.max()) if len(inner) else (0, 0)

    last_only = [name for name in case.terms if not any(e.term(name)[:-1].any() for e in case.episodes)]

    def is_an_end(episode: Episode) -> bool:
        stands_out = (
            not low - (high - low) / 4 - 1e-9 <= episode.rewards[-1] <= high + (high - low) / 4 + 1e-9
        )
        own_term = any(episode.term(name)[-1] for name in last_only)
        return stands_out or own_term or (episode.success is not None and bool(episode.success[-1]))

    ends = [episode for episode in early[:50] if is_an_end(episode)]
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
        case, RULE, "error", message, advice, at=at, ground=GROUND, claim=Claim("truncated-early", (shown,))
    )


def _endless(case: Case) -> Finding | None:
    if case.measured.endless is None:
        return None
    name, steps = case.measured.endless
    message = f"There is no time limit: the behaviour '{name}' was still going after {steps:,} steps."
    advice = (
        "Truncate episodes, for example with TimeLimit. If training adds a limit, give it with --max-steps."
    )
    return finding(case, RULE, "warning", message, advice, at=case.landmarks.truncated)


register(
    Rule(RULE, __doc__, check, rank=30, explains="nothing", weights_help=False, log_lacks="the observations")
)
