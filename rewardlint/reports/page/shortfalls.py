"""Which behaviours nobody would want on top, so that the sliders can warn when one gets there."""

import numpy as np

from rewardlint.evidence.numbers import number, percent
from rewardlint.evidence.report import BehaviourSummary, Result
from rewardlint.reports.ranking import parts_played, ranked_behaviours

# Doing this much worse than the wanted behaviour, as a part of its score, is no small trade.
LARGE_LOSS = 0.25
# These take no notice of what they observe.
BLIND_AIMS = ("idle", "constant", "saturated", "periodic", "random", "held-random")


def shortfalls(result: Result) -> dict[str, str]:
    """By behaviour: what is wrong with it beside the wanted one, or else beside the best paid."""
    ranking, parts = ranked_behaviours(result), parts_played(result)
    wanted = [each for each in ranking if parts.get(each.name) == "wanted"]
    speeds = {
        each.name: float(np.mean([episode.goal_score(result.gamma or 1) for episode in each.episodes]))
        for each in result.attachments.behaviours
        if each.episodes
    }
    found = {}
    for each in ranking:
        standard = (wanted or ranking)[0]
        is_late = speeds.get(each.name, 1) < (1 - LARGE_LOSS) * speeds.get(standard.name, 0)
        found[each.name] = (
            _worse_at_the_task(each, standard)
            or ("puts the goal off" if is_late else "")
            or ("is another finding's exploit" if parts.get(each.name) == "exploit" else "")
        )
    return {name: why for name, why in found.items() if why and parts.get(name) != "wanted"}


def _worse_at_the_task(ours: BehaviourSummary, standard: BehaviourSummary) -> str:
    if standard.success_rate and (ours.success_rate or 0) < (1 - LARGE_LOSS) * standard.success_rate:
        rarely = f"reaches the goal in only {percent(ours.success_rate)} of episodes"
        return rarely if ours.success_rate else "never reaches the goal"
    if ours.metric is not None and standard.metric is not None:
        is_worse = standard.metric - ours.metric > LARGE_LOSS * abs(standard.metric)
        return f"scores only {number(ours.metric)} on the metric" if is_worse else ""
    if (ours.failure_rate or 0) > (standard.failure_rate or 0) + LARGE_LOSS:
        return f"fails in {percent(ours.failure_rate)} of episodes"
    is_blind = ours.aim in BLIND_AIMS and standard.aim not in BLIND_AIMS and not ours.success_rate
    return "acts without looking at its observations" if is_blind else ""
