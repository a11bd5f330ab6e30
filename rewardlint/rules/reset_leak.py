"""With the same seed and actions, rewards depend on the episode before.

Something survives `reset`: in the instance, a helper, a class or a module. A learner is then paid for what it
did in another episode, and results change with the number of parallel environments.

## How it is measured

The same episode is played on a new instance and on one that has played another episode. If the rewards or
the length differ, the variables that survive are put back one by one to find which of them cause it. A
difference that no variable accounts for must start with a jump and show on three seeds, since physics
engines drift apart by rounding alone.

It is a warning when the cause is a number that changes only as an episode ends and does not go on
rising, such as a record. That may be meant.

## Stays quiet on

- A wrapper's running statistics, such as those of `NormalizeReward`. A leak beneath one is still found.
- A random generator that `reset(seed=...)` does not reach. That gets a note.
- A curriculum: numbers that count episodes, successes or all steps, or that `reset` itself moves on. The
  best behaviour is played for up to 400 episodes, and counters are then set ahead. If that changes the
  rewards, the environment is linted twice, held at its first stage and at its last. Stages in between, and a
  level that only the training script sets, take `--pin level=3`. `--timeout` covers all stages together.

## What to do

Set every variable that `step` changes in `reset`.
"""

from collections.abc import Iterator

from rewardlint.evidence.carryover import Carryover, Leak
from rewardlint.evidence.claims import BREACH, Claim
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding

RULE = "reset-leak"
MOST_NAMED = 4


def check(case: Case) -> Outcome:
    carryover = case.measured.carryover
    if carryover is None and not case.measured.reproducible:
        return inconclusive(
            "Two new instances differ on the same seed and actions. Draw from `self.np_random`."
        )
    if case.measured.shares_instance and not (carryover and carryover.leak):
        return inconclusive(
            "No leak showed, but this run could have only one instance, and a bonus that is paid once in "
            "an instance's life shows only on a new one."
        )
    if carryover is None:
        return inconclusive("There was no time to replay episodes. Give it more with --timeout.")
    if carryover.leak:
        return found(_leak(case, carryover.leak))
    if carryover.unexplained:
        message = (
            "The same seed and actions gave other rewards after an earlier episode. Time ran out before it "
            "was known whether that is a leak or a curriculum."
        )
        advice = "Give it more time with --timeout."
        return found(finding(case, RULE, "warning", message, advice, at=case.landmarks.reset))
    if notes := list(_notes(case, carryover)):
        return found(*notes)
    if carryover.normalisers:
        return passed(f"Only the running statistics of {_listed(carryover.normalisers)} carry over.")
    return passed("Nothing that an episode leaves behind changes the rewards of the next.")


def _leak(case: Case, leak: Leak) -> Finding:
    fresh, reused = (amount(episode.rewards.sum()) for episode in (leak.fresh, leak.reused))
    if leak.reused.fault:
        message = (
            f"An episode that runs on a new instance fails after another one: {leak.reused.fault.message}"
        )
    elif len(leak.fresh) != len(leak.reused):
        message = (
            f"The same seed and actions return {fresh} in {len(leak.fresh):,} steps on a new instance, and "
            f"{reused} in {len(leak.reused):,} after another episode."
        )
    elif leak.fresh.ending != leak.reused.ending:
        message = "An episode that ends on a new instance does not end in the same way after another episode."
    elif fresh != reused and not leak.is_slight:
        message = (
            f"The same seed and actions return {fresh} on a new instance and {reused} after another episode."
        )
    else:
        step = int(abs(leak.fresh.rewards - leak.reused.rewards).argmax())
        message = (
            f"With the same seed and actions, step {step + 1} pays {amount(leak.fresh.rewards[step])} on a "
            f"new instance and {amount(leak.reused.rewards[step])} after another episode."
        )
    kept = _listed(leak.kept)
    advice = f"Set {kept or 'everything that `step` changes'} in `reset`."
    if kept:
        message += f" The cause is {kept}, which the last episode left behind."
    if leak.shared:
        advice = (
            f"Keep {kept} on the instance, not on a class or module that all share, and set it in `reset`."
        )
    at = leak.origin or case.landmarks.reset
    if leak.may_be_meant:
        advice += " If it is a curriculum's level, ignore this rule, and lint later levels with --pin."
        return finding(case, RULE, "warning", message, advice, at=at, stands_alone=True)
    claim = Claim("leak", (leak.before,), (leak.fresh,))
    return finding(
        case, RULE, "error", message, advice, at=at, ground=BREACH, claim=claim, stands_alone=leak.is_slight
    )


def _notes(case: Case, carryover: Carryover) -> Iterator[Finding]:
    at = case.landmarks.reset
    if carryover.generators:
        message = (
            f"`reset(seed=...)` does not seed {_listed(carryover.generators)}, so one seed does not "
            "always give the same episode."
        )
        yield finding(
            case, RULE, "note", message, "Draw from `self.np_random`, or seed it in `reset`.", at=at
        )
    if carryover.schedule is not None and not carryover.curriculum:
        cause = f", through {_listed(carryover.schedule)}" if carryover.schedule else ""
        message = (
            f"The same seed and actions pay differently as episodes go by{cause}. This looks deliberate."
        )
        advice = (
            "If it is not, choose from the seed in `reset`. To lint one stage, hold it with --pin NAME=VALUE."
        )
        yield finding(case, RULE, "note", message, advice, at=at)


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names[:MOST_NAMED]) + " and more" * (len(names) > MOST_NAMED)


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=20,
        explains="everything",
        weights_help=False,
        log_lacks="episodes played twice",
    )
)
