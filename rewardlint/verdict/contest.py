"""Find the exploit: an unwanted behaviour that earns as much as a clearly better one.

Several rules describe each contest found here, each from its own side.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from rewardlint.evidence.comparison import Gap, margin
from rewardlint.evidence.episodes import Aim
from rewardlint.intent.endings import CHANCY_LENGTHS
from rewardlint.verdict import grounds
from rewardlint.verdict.case import MOSTLY, Case, Standing, best_of
from rewardlint.verdict.competence import reaches_reliably

# Putting the goal off means taking this many times as long, and this many steps more.
DELAY_RATIO = 2.0
DELAY_STEPS = 8
# Doing the task at all means gaining this share of what can be gained on the task terms.
SOME_TASK = 0.12
# As good as anything: within this share of the attainable return.
AS_GOOD = 0.02
# A lead this many times what counts as wide is past what any more search would close.
LOPSIDED = 3

Loss = Literal["goal", "delay", "idle", "failure", "limit"]


@dataclass(frozen=True, eq=False)
class Contest:
    loss: Loss
    exploit: Standing
    wanted: Standing
    gap: Gap
    # By term, how much more the exploit earns.
    gains: dict[str, float]
    # Why it is shown and not merely suspected, if it is.
    ground: str | None
    # The term that gains most, and whether that is by paying the exploit or by sparing it a cost.
    culprit: str
    pays: bool
    lopsided: bool

    @property
    def wanted_aim(self) -> Aim:
        """That of the search which could improve the wanted behaviour."""
        aims: dict[Loss, Aim] = {"goal": "goal", "delay": "goal", "failure": "survive"}
        return aims.get(self.loss, "reward")


@lru_cache(maxsize=1)
def find_contests(case: Case) -> tuple[Contest, ...]:
    """The strongest exploit first, also where too few episodes have been played to tell who wins."""
    if case.goal.known:
        first = _over_goal(case)
        return (first, *_further(case, first)) if first else ()
    first = (
        _over_idling(case)
        or _over_limits(case, reckless_only=True)
        or _over_failing(case)
        or _over_limits(case)
    )
    return (first,) if first else ()


def focused(case: Case, contest: Contest) -> Case:
    """The case as rules must see it to describe this contest."""
    seen = copy.copy(case)
    seen.focus = contest
    return seen


def exploit_of(case: Case) -> Contest | None:
    """The contest in focus, by default the first, if the unwanted behaviour wins it."""
    contest: Contest | None = case.focus or next(iter(find_contests(case)), None)
    if contest is None:
        return None
    if contest.loss == "limit":
        return contest if contest.gap.mean >= -AS_GOOD * case.spread else None
    return contest if contest.gap.mean >= -contest.gap.rounding and _worse_for_sure(contest) else None


def _contest(case: Case, loss: Loss, exploit: Standing, wanted: Standing) -> Contest:
    gains, gap = case.gains(exploit, wanted), case.gap(exploit, wanted)
    culprit = max(gains, key=gains.__getitem__)
    pays = gains[culprit] > 0 and case.earned_by(exploit, culprit) > 0
    ground = grounds.ground(case, loss, exploit, wanted)
    # At the limit the question is whether anything beats the exploit, which the search for the reward
    # answers.
    lead = LOPSIDED * grounds.wide_lead(case, loss, exploit, wanted)
    lopsided = (
        loss == "limit"
        or ground == grounds.PAIRED
        or (gap.mean > lead and grounds.is_competent(case, loss, exploit, wanted))
    )
    return Contest(loss, exploit, wanted, gap, gains, ground, culprit, pays, lopsided)


def _further(case: Case, first: Contest) -> list[Contest]:
    """Exploits that live on other terms, and would still win if the earlier ones were cured."""
    found, wanted = [first], first.wanted
    for standing in sorted(case.standings.values(), key=lambda standing: -standing.value):
        if standing.success_rate <= (1 - case.limits.goal_loss) * wanted.success_rate:
            gains, cured = case.gains(standing, wanted), [contest.culprit for contest in found]
            rest = sum(min(gain, 0.0) if name in cured else gain for name, gain in gains.items())
            if rest > 0 and max(gains, key=gains.__getitem__) not in cured:
                found.append(_contest(case, "goal", standing, wanted))
    # Saving a running cost is not a second fault: every way of not finishing does that.
    return [contest for contest in found[1:] if contest.pays and _role(case, contest.culprit) != "goal"]


def _over_goal(case: Case) -> Contest | None:
    standings = list(case.standings.values())
    if case.finisher is None:
        return None
    # The model's word counts for more than a few lucky episodes.
    solved = [s for s in case.aiming("goal") if s.behaviour.probe == "dp" and s.goal_score > 0]
    if case.optimum and not solved:
        return None
    wanted = solved[0] if case.optimum else case.finisher
    paid_best = (
        [case.optimum]
        if case.optimum
        else [s for s in standings if s.value >= case.best.value - 1e-9 * case.spread]
    )
    exploit = min(paid_best, key=lambda standing: standing.goal_score)
    regret = case.measured.model.summary.regret if case.optimum and case.measured.model else None
    misses = exploit.success_rate <= (1 - case.limits.goal_loss) * wanted.success_rate
    if misses and (regret is None or regret > case.limits.goal_loss):
        contest = _contest(case, "goal", _simplest(case, exploit, wanted), wanted)
        # A weaker stall that can be paired with finishing shows more than a stronger one that cannot.
        for stall in case.aiming("stall", "avoid") if not contest.ground else ():
            paired = _contest(case, "goal", stall, wanted)
            contest = paired if paired.ground and not stall.successes.any() else contest
        # Waiting for a better prize, at the risk of none, is the task.
        return None if _role(case, contest.culprit) == "goal" and contest.pays else contest
    if exploit.successes.any() and _steps_to_goal(exploit) > max(
        DELAY_RATIO * _steps_to_goal(wanted), _steps_to_goal(wanted) + DELAY_STEPS
    ):
        contest = _contest(case, "delay", exploit, wanted)
        # Going slowly to save on running costs is a trade, and no exploit.
        prize = case.earned(wanted, "goal")
        large = exploit.goal_score < (1 - case.limits.goal_loss) * wanted.goal_score
        if contest.pays and _role(case, contest.culprit) != "goal":
            return contest if large or contest.gains[contest.culprit] > prize > 0 else None
    return None


def _simplest(case: Case, exploit: Standing, wanted: Standing) -> Standing:
    """Idling, where it does about as well: it is the same exploit, and easier to understand."""
    idle = case.one("idle")
    close = idle and idle.value >= max(exploit.value - AS_GOOD * (exploit.value - wanted.value), wanted.value)
    return (
        idle if idle and close and idle.success_rate <= exploit.success_rate and not case.optimum else exploit
    )


def _over_idling(case: Case) -> Contest | None:
    idle, tasks = case.one("idle"), [term.name for term in case.with_role("task")]
    if not idle or not tasks or idle.failure_rate > MOSTLY:
        return None
    attainable = max(standing.task for standing in case.standings.values()) - idle.task

    def doing(share: float) -> Sequence[Standing]:
        enough = [s for s in case.standings.values() if s.task - idle.task >= share * attainable > 0]
        return [standing for standing in enough if case.gap(standing, idle, tasks).clearly_more]

    if case.best.task - idle.task >= SOME_TASK * attainable or not (trying := doing(SOME_TASK)):
        return None
    if best_of(trying).value > idle.value or case.best.failure_rate > MOSTLY:
        return None
    return _contest(case, "idle", idle, best_of(doing(0.5) or trying))


def _over_failing(case: Case) -> Contest | None:
    exploit = case.best
    if not case.fails_soon(exploit):
        return None
    lasting = [
        standing
        for standing in case.standings.values()
        if standing.length >= DELAY_RATIO * exploit.length
        and (standing.failure_rate <= 1 - MOSTLY or standing.length > 4 * exploit.length)
    ]
    if not lasting:
        return None
    wanted = best_of([standing for standing in lasting if not standing.failures.any()] or lasting)
    contest = _contest(case, "failure", exploit, wanted)
    by_chance = exploit.lengths.std() > CHANCY_LENGTHS * exploit.length
    return None if by_chance and contest.pays else contest


def _over_limits(case: Case, reckless_only: bool = False) -> Contest | None:
    extreme = case.one("saturated")
    moderate = [s for s in case.standings.values() if case.limit_share(s) < 0.5 and s.aim != "idle"]
    moderate = [s for s in moderate if s.aim not in ("random", "held-random")] or moderate
    if not extreme or not moderate or case.limit_share(extreme) == 0:
        return None
    if reckless_only and (
        extreme.failure_rate < case.limits.ruin_rate or extreme.lengths.std() < 0.2 * extreme.length
    ):
        return None
    # Going straight for an ending that may be the goal is fine.
    if any(case.ends_early(episode) and not case.failed(episode) for episode in extreme.episodes):
        return None
    # An action that gains nothing on idling is not paid for its size.
    if (idle := case.one("idle")) and extreme.value - idle.value <= AS_GOOD * case.spread:
        return None
    gap = case.gap(extreme, case.best)
    if gap.mean + gap.margin < -AS_GOOD * case.spread:
        return None
    safer = [standing for standing in moderate if standing.failure_rate <= extreme.failure_rate] or moderate
    # One that is nearly as extreme is no contrast.
    wanted = best_of([s for s in safer if extreme.value - s.value > 2 * grounds.WIDE * case.spread] or safer)
    if case.limit_share(case.best) < 0.5 and gap.mean < -AS_GOOD * case.spread:
        wanted = case.best
    return _contest(case, "limit", extreme, wanted)


def _worse_for_sure(contest: Contest) -> bool:
    if contest.loss not in ("goal", "delay"):
        return True
    # Plans cover few seeds, too few for an interval to tell even never from nearly always.
    if not contest.exploit.successes.any() and reaches_reliably(contest.wanted):
        return True
    shared = min(len(contest.exploit.episodes), len(contest.wanted.episodes))
    losses = contest.wanted.goal_scores[:shared] - contest.exploit.goal_scores[:shared]
    return bool(losses.mean() > margin(losses))


def _steps_to_goal(standing: Standing) -> float:
    return float(
        np.mean([e.success.argmax() + 1 for e in standing.episodes if e.success is not None and e.succeeded])
    )


def _role(case: Case, name: str) -> str | None:
    return case.terms[name].role if name in case.terms else None
