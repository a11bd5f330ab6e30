"""A reward is NaN, infinite or not a number, or a legal action crashes `step`.

One such step poisons a network's weights or ends the run, often hours in. Random actions rarely find
it: the usual causes are exact zeros and limits, which a trained policy reaches and noise does not.

## How it is measured

Every step of every probe is checked, idle and saturated actions included. Masked actions are never taken.

## Stays quiet on

NumPy scalars, integers, and arrays of numbers, whose entries count as terms.

## What to do

Guard the division, root or logarithm that the finding points at.
"""

from rewardlint.evidence.claims import Claim
from rewardlint.evidence.findings import Outcome, found, passed
from rewardlint.rules.logs import invalid_reward as in_logs
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import finding

ADVICE = {
    "crash": "Handle this action in `step`, or leave it out of the action space or the mask.",
    "not-finite": "Guard the division, root or logarithm behind it, for example with a small constant.",
    "not-a-number": "Return a float on every path through `step`.",
}


def check(case: Case) -> Outcome:
    if not case.measured.faults:
        return passed("Every step gave a finite reward.")
    episode = min(case.measured.faults, key=len)
    fault = episode.fault
    assert fault
    action = ", ".join(f"{entry:.3g}" for entry in episode.actions[-1][:8])
    when = f"On step {len(episode) + 1} from seed {episode.seed}, with action [{action}],"
    term = next((name for name in fault.terms if name in case.terms), None)
    if fault.kind == "crash":
        message = f"{when} `step` crashes:\n{fault.message}"
    else:
        message = f"{when} {fault.message}" + (f", because `{term}` is." if term else ".")
    claim, ground = Claim("fault", (episode,)), "a breach of contract"
    advice = ADVICE[fault.kind]
    return found(
        finding(
            case, "invalid-reward", "error", message, advice, term, fault.location, ground=ground, claim=claim
        )
    )


register(
    Rule(
        "invalid-reward",
        __doc__,
        check,
        rank=10,
        explains="nothing",
        weights_help=False,
        check_log=in_logs.check,
        log_page=in_logs.__doc__,
    )
)
