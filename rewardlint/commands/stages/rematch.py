"""The stage that plays the two sides of each contest on seeds that did not choose them."""

from collections.abc import Iterator

from rewardlint.commands.stages.audit import Audit
from rewardlint.commands.stages.plans import extended
from rewardlint.probes.policies import Planned
from rewardlint.verdict.case import FEWEST_FRESH, Case, Standing
from rewardlint.verdict.contest import find_contests
from rewardlint.verdict.metric import metric_rivals

REMATCH_STEPS = 20_000
MOST_EPISODES = 300
# A gap this many times its margin needs only the fewest fresh seeds.
CLEAR = 3
# Planning further seeds may take this many times the steps of playing them.
PLANNING_ALLOWANCE = 6


def rematch(audit: Audit, case: Case) -> Case:
    if not case.standings or not audit.survey.varied:
        return case
    steps = max(audit.budget.steps(REMATCH_STEPS), REMATCH_STEPS // 4)
    counts: dict[str, int] = {}
    for pair in _pairs(case):
        gap = case.gap(*pair)
        fresh = min(int(steps / max(side.length for side in pair)), MOST_EPISODES)
        fresh = FEWEST_FRESH if abs(gap.mean) > CLEAR * gap.margin > 0 else max(fresh, FEWEST_FRESH)
        count = audit.budget.episodes + fresh
        for policy in (audit.trials[side.name].policy for side in pair):
            if isinstance(policy, Planned):
                count = min(count, len(policy.plans) + min(PLANNING_ALLOWANCE * steps // policy.cost, fresh))
        counts |= {
            side.name: max(count, counts.get(side.name, 0)) for side in pair if count > len(side.episodes)
        }
    longer = extended(audit, [(audit.trials[name], count) for name, count in counts.items()])
    audit.trials |= {trial.behaviour.name: trial for trial in longer}
    return audit.case() if counts else case


def _pairs(case: Case) -> Iterator[tuple[Standing, Standing]]:
    yield from ((contest.exploit, contest.wanted) for contest in find_contests(case))
    if rivals := metric_rivals(case):
        yield rivals[:2]
    for better, worse in case.measured.prefer:
        if {better, worse} <= case.standings.keys():
            yield case.standings[better], case.standings[worse]
    yield from ((case.best, tamer) for tamer in case.aiming("calm", "safe") if tamer.value < case.best.value)
