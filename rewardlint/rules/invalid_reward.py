"""A reward is NaN, infinite or not a number, or a legal action crashes `step`.

One such step poisons a network's weights or ends the run, often hours in. Random actions rarely find
it: the usual causes are exact zeros and limits, which a trained policy reaches and noise does not.

## How it is measured

Every step of every probe and search is checked, idle and saturated actions included. Masked actions are
never taken. If episodes outlast the probes, one is played on to the environment's own end, as time allows.
A fault that a new instance does not show is tried for up to 5,000 episodes on one, since data may run out.

## Stays quiet on

NumPy scalars, integers, and arrays of numbers, whose entries count as terms.

## What to do

Guard the division, root or logarithm that the finding points at.
"""

import numpy as np

from rewardlint.evidence.claims import BREACH, Claim
from rewardlint.evidence.episodes import Episode, Fault
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, passed
from rewardlint.rules.logs import invalid_reward as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import finding

RULE = "invalid-reward"
MOST_REPORTED = 3
SHOWN_ENTRIES = 8
# A crash that takes this many steps comes from the state more likely than from the last action.
LATE = 50
LATE_ADVICE = (
    "Handle this state in `step`, or end the episode before it. Check indices into data for an off-by-one."
)
ADVICE = {
    "crash": "Handle this action in `step`, or leave it out of the action space or the mask.",
    "not-finite": "Guard the division, root or logarithm behind it, for example with a small constant.",
    "not-a-number": "Return a float on every path through `step`.",
}


def check(case: Case) -> Outcome:
    # For each place that breaks, the quickest way there, and then the simplest to write down.
    by_place: dict[object, Finding] = {}
    for episode in sorted(case.measured.faults, key=_effort):
        assert episode.fault
        place = episode.fault.location or episode.fault.kind
        by_place.setdefault(place, _finding(case, episode, episode.fault))
    if by_place:
        return found(*list(by_place.values())[:MOST_REPORTED])
    if (endurance := case.measured.endurance) and endurance.out_of_time:
        return inconclusive("There was no time to play an episode to its end. Give more with --timeout.")
    return passed("Every step gave a finite reward.")


def _effort(episode: Episode) -> tuple[bool, int, int]:
    is_unnamed = bool(episode.fault and episode.fault.kind == "not-finite" and not episode.fault.terms)
    return is_unnamed, len(episode), len(np.unique(episode.actions, axis=0))


def _finding(case: Case, episode: Episode, fault: Fault) -> Finding:
    last = episode.actions[-1]
    action = ", ".join(f"{entry:.3g}" for entry in last[:SHOWN_ENTRIES]) + ", ..." * (
        len(last) > SHOWN_ENTRIES
    )
    when = f"On step {len(episode) + 1:,} from seed {episode.seed}, with action [{action}],"
    term = next((name for name in fault.terms if name in case.terms), None)
    advice = ADVICE[fault.kind]
    if fault.kind == "crash":
        message = f"{when} `step` crashes:\n{fault.message}"
        advice = advice if len(episode) < LATE else LATE_ADVICE
    else:
        message = f"{when} {fault.message}." + (f" It comes from `{term}`." if term else "")
    claim = Claim("fault", (episode,))
    return finding(case, RULE, "error", message, advice, term, fault.location, ground=BREACH, claim=claim)


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=10,
        explains="nothing",
        weights_help=False,
        check_log=in_logs.check,
        log_page=in_logs.__doc__,
    )
)
