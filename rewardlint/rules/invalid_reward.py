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
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.training.study import Study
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


IN_LOGS = """
An error for any NaN or infinite value of a term or of the total, with the step of the first. An empty cell
is missing, not invalid, and so is the NaN mean that a library logs before any episode has ended. Where a log
of means has no lengths to show that, a NaN that soon passes is a warning.
"""


def check_log(study: Study) -> Outcome:
    log = study.log
    if not log.invalid:
        return passed("Every logged value is finite.")
    # The total is invalid whenever a term is, so it is named only when no term is to blame.
    terms = [name for name in log.invalid if name not in log.columns.get("total", ())]
    blamed = {name: log.invalid[name] for name in terms or log.invalid}
    first = min(each.first_step for each in blamed.values())
    counts = ", ".join(f"`{name}` in {each.count:,} of {log.rows:,} rows" for name, each in blamed.items())
    empty_mean = log.grain == "summary" and log.length is None and _only_gaps(study)
    return found(
        Finding(
            rule="invalid-reward",
            severity="warning" if empty_mean else "error",
            message=f"NaN or infinity is logged for {counts}, first at about {log.axis} {first:,.0f}.",
            advice="One such reward ruins a network's weights. Look for a division by zero, a log or a root.",
            terms=tuple(terms),
            ground=None if empty_mean else "A reward must be a finite number.",
            onset=first,
        )
    )


def _only_gaps(study: Study) -> bool:
    """Everything is invalid at once, and recovers: the mean of no episodes."""
    log = study.log
    together = len(set(log.invalid.values())) == 1 and set(log.terms) <= set(log.invalid)
    last_valid = np.max(log.steps[log.reward.counts > 0], initial=-np.inf)
    return together and all(each.last_step < last_valid for each in log.invalid.values())


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=10,
        explains="nothing",
        weights_help=False,
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
