"""The same observation and action give different rewards, and the history explains the difference.

The Markov property fails, so a policy without memory cannot know what it will be paid.

## How it is measured

Where states can be listed, those that look the same are compared. Elsewhere each attribute of the environment
is swapped between saved states. One is hidden if it changes the reward, is not drawn at random, and cannot be
predicted from the observation.

## Stays quiet on

Reward noise. Values kept from the last step that the observation determines, such as a previous distance.

## What to do

Add the attribute to the observation, or train a recurrent policy and ignore this rule.
"""

from rewardlint.evidence.findings import Outcome, found, inconclusive, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding


def check(case: Case) -> Outcome:
    hidden = case.measured.hidden
    if hidden is None:
        return inconclusive(
            "The environment's variables could not be saved and put back, which this test needs."
        )
    # The potential of exact shaping is a function of the state, wherever it is kept.
    hidden = tuple(
        v for v in hidden if v.term not in case.terms or case.terms[v.term].potential in (None, "none")
    )
    if not hidden:
        return passed("Nothing outside the observation was seen to change the reward.")
    variable = max(hidden, key=lambda candidate: candidate.gap)
    message = (
        f"The same observation and action give rewards {amount(variable.gap)} apart, depending on "
        f"`{variable.name}`, which earlier steps set and the observation does not show."
    )
    message += " A policy without memory cannot know what it will be paid."
    advice = f"Add `{variable.name}` to the observation, or train a recurrent policy."
    at = case.landmarks.observation
    return found(finding(case, "hidden-state", "warning", message, advice, variable.term, at))


register(
    Rule(
        "hidden-state",
        __doc__,
        check,
        rank=200,
        at_most="warning",
        explains="nothing",
        weights_help=False,
        log_lacks="the observations",
    )
)
