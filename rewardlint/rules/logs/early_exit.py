"""Fires when episodes shrink to half their length or less while the reward rises, and the log shows that they
fail: success is low, the goal never pays, or crashes become more common. Reaching a goal sooner looks the
same in length alone, so with no sign either way the verdict is inconclusive. Also warns when episodes shrink
and the reward collapses with them, for good.
"""

from rewardlint.evidence.findings import Outcome, inconclusive, not_applicable, passed
from rewardlint.verdict.training.collapse import collapse_outcome
from rewardlint.verdict.training.hacking import shrinking
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import hack_outcome

ADVICE = (
    "Ending the episode must not be a way to gain on {term}. Charge more for failing than the rest of the "
    "episode would cost, or pay for staying alive."
)


def check(study: Study) -> Outcome:
    if study.length is None:
        return not_applicable("The log has no episode lengths; --length or --episode names a column.")
    if outcome := hack_outcome(study, "early-exit", ADVICE) or study.cannot_follow_learning():
        return outcome
    if collapse := collapse_outcome(study, "early-exit"):
        return collapse
    if not study.has_goal and shrinking(study):
        return inconclusive(
            "Episodes became far shorter while the reward rose, and the log does not say whether they "
            "succeed. Name a column with --success."
        )
    return passed("Episodes were not cut short for gain.")
