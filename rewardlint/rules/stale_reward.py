"""The reward describes an earlier state than the one that the step led to.

A reward that lags by one step only slows learning, and gets a note; so does an alive bonus that is also paid
on the failing step. It is a warning when:

- the last step's outcome is lost: the goal's bonus would be paid on a step that never comes;
- the last step repeats the reward before it, so that the return counts one step twice;
- a "previous" value is set in `reset` and never updated, so that a term pays the change since the start on
  every step, where one step's change was meant.

## How it is measured

Every action is tried from the same states. A term lags if it is the same for all of them, though it
differs between behaviours. After an ending that paid nothing, one more step is taken; a term that pays
only then was lost. So is the last step of a short episode whose task term lags.

A repeat must show in every episode with that ending, in a reward that otherwise changes from step to step.
A value that is never updated is found in the source, and counts if its name says previous, last or old.

## Stays quiet on

Terms that no action influences, such as a tariff that follows the clock. A delay that is part of the task,
such as a lead time. Values that are kept from the start on purpose, such as `start_x`.

## What to do

Compute the reward on every step, after the state has been updated. Then update the previous values.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, passed
from rewardlint.evidence.words import PREVIOUS, hints
from rewardlint.verdict.case import Case
from rewardlint.verdict.contest import exploit_of
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding

RULE = "stale-reward"
ADVICE = "Compute the reward after the state has been updated."
FEWEST_FORKS = 3
# In episodes no longer than this, the last step is a real part of the task.
FEW_STEPS = 10
# It takes this many different rewards that were repeated, and so small a chance of that by luck.
FEWEST_REPEATS, BY_LUCK = 3, 1e-4


def check(case: Case) -> Outcome:
    if warnings := [*_never_updated(case), *_repeated_at_the_end(case)]:
        return found(*warnings)
    for name, lost in case.measured.paid_after_end.items():
        if name in case.terms and not case.steps.terms[name].any():
            message = (
                f"`{name}` is never paid: it comes to {amount(lost)} only on the step after the episode has "
                "ended. The reward is read before the move, so the last step's outcome is lost."
            )
            contest = exploit_of(case)
            pair: dict[str, Any] = (
                {"exploit": contest.exploit.name, "wanted": contest.wanted.name} if contest else {}
            )
            return found(finding(case, RULE, "warning", message, ADVICE, name, **pair))
    forks = [
        fork
        for fork in case.measured.forks
        if len({episode.observations[-1].tobytes() for episode in fork}) > 1
    ]
    if len(forks) < FEWEST_FORKS or not case.measured.reproducible:
        return inconclusive(
            "Too few states could be replayed with different actions. Try a longer --timeout."
        )
    notes = []
    for term in case.with_role("task", "shaping"):
        paid = np.array([[episode.term(term.name)[-1] for episode in fork] for fork in forks])
        if (
            not np.ptp(paid, axis=1).any()
            and len(np.unique(paid)) >= FEWEST_FORKS
            and _is_steered(case, term.name)
        ):
            message = (
                f"`{term.name}` is the same whatever the action, so it pays for the state before the step."
            )
            ended = all(episode.ending == "terminated" for episode in case.best.episodes)
            if ended and case.best.length <= FEW_STEPS and not case.with_role("goal"):
                message += f" Episodes end after {case.best.length:.0f} steps, and the last one never counts."
                return found(finding(case, RULE, "warning", message, ADVICE, term.name))
            notes.append(finding(case, RULE, "note", message, ADVICE, term.name))
    failures = [episode for episode in case.episodes if case.failed(episode)]
    for term in case.with_role("alive"):
        if failures and all(episode.term(term.name)[-1] > 0 for episode in failures):
            message = f"`{term.name}` is also paid on the step that fails."
            notes.append(
                finding(case, RULE, "note", message, "Pay it only if the episode goes on.", term.name)
            )
    return found(*notes[:1]) if notes else passed("Rewards follow the step that they are paid on.")


def _never_updated(case: Case) -> Iterator[Finding]:
    for term in case.terms.values():
        stale = next((each for each in term.frozen if hints(each.label, PREVIOUS)), None)
        if stale and np.ptp(case.steps.terms[term.name]) > 0:
            message = (
                f"`{stale.label}` is set in `reset` and never updated. So `{term.name}` compares every "
                "step with the start of the episode, and goes on paying an agent that has stopped."
            )
            advice = f"Update `{stale.label}` in `step`, after the reward is computed."
            made = finding(case, RULE, "warning", message, advice, term.name)
            where = stale.model_copy(update={"label": f"`{stale.label}`, which is set only here"})
            yield made.model_copy(update={"related": (where, *made.related)})


def _repeated_at_the_end(case: Case) -> Iterator[Finding]:
    # Only where the reward had just changed does a repeat mean anything.
    by_ending: dict[tuple[str, str | None], list[Episode]] = defaultdict(list)
    chances = repeats = 0
    for episode in case.episodes:
        rewards = episode.rewards
        lively = (rewards[1:-1] != rewards[:-2]) & (rewards[1:-1] != 0)
        chances += int(lively[:-1].sum())
        repeats += int((lively & (rewards[2:] == rewards[1:-1]))[:-1].sum())
        if lively[-1:].any() and episode.ending in ("terminated", "truncated"):
            by_ending[episode.ending, episode.cause].append(episode)
    for (_, cause), episodes in by_ending.items():
        count = len({float(episode.rewards[-1]) for episode in episodes})
        always = all(episode.rewards[-1] == episode.rewards[-2] for episode in episodes)
        if always and count >= FEWEST_REPEATS and ((repeats + 1) / (chances + 1)) ** count < BY_LUCK:
            yield _repeat(case, episodes, cause)
            return


def _repeat(case: Case, episodes: list[Episode], cause: str | None) -> Finding:
    shown = max(episodes, key=lambda episode: abs(episode.rewards[-1]))
    message = (
        f"The last step pays the reward of the step before it again, in all {len(episodes):,} episodes where "
        f"that can be told. From seed {shown.seed}, {amount(shown.rewards[-1])} is counted twice in a "
        f"return of {amount(shown.rewards.sum())}."
    )
    advice = "Compute a new reward on the last step, or end the episode one step earlier."
    # The splitter gives the repeated value a term of its own, where it can see it.
    own = next(
        (name for name in case.terms if shown.term(name)[-1] and not shown.term(name)[:-1].any()), None
    )
    ending = next((each for each in case.landmarks.endings if each.cause == cause), None)
    return finding(case, RULE, "warning", message, advice, own, at=None if own else ending)


def _is_steered(case: Case, name: str) -> bool:
    """From one seed, different behaviours are paid differently."""
    first, *others = (behaviour.episodes[0] for behaviour in case.measured.behaviours)
    return any(
        (first.term(name)[: len(other)] != other.term(name)[: len(first)]).any()
        for other in others
        if other.seed == first.seed
    )


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=50,
        at_most="warning",
        weights_help=False,
        log_lacks="the states before and after a step",
    )
)
