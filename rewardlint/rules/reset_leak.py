"""With the same seed and actions, rewards depend on the episode before.

Something survives `reset`. A learner is then paid for what it did in another episode, and results
change with the number of parallel environments.

## How it is measured

The same episode is played on a new instance and on one that has played another episode. They must
differ on three seeds, and from a visible jump: physics engines drift apart by rounding alone.

## Stays quiet on

Environments that only ignore their seed. `NormalizeReward` keeps statistics by design, and gets a note.

## What to do

Set every attribute that `step` changes in `reset`. If a curriculum carries over on purpose, ignore
this rule with that reason.
"""

from rewardlint.evidence.claims import Claim
from rewardlint.evidence.findings import Outcome, found, inconclusive, passed
from rewardlint.verdict.case import Case
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding


def check(case: Case) -> Outcome:
    leak = case.measured.leak
    if not case.measured.reproducible:
        return inconclusive(
            "Two new instances differ on the same seed and actions. Draw from `self.np_random`."
        )
    if not case.measured.leak_tested:
        return inconclusive("There was no time to replay episodes. Give it more with --timeout.")
    if leak is None:
        return passed("Episodes replay the same after other episodes.")
    if leak.normalised:
        message = "NormalizeReward rescales rewards by earlier episodes, so returns are not comparable."
        return found(
            finding(case, "reset-leak", "note", message, "Lint the environment without that wrapper.")
        )
    message = (
        f"The same seed and actions return {amount(leak.fresh.rewards.sum())} on a new instance and "
        f"{amount(leak.reused.rewards.sum())} after another episode."
    )
    kept = ", ".join(f"`{name}`" for name in leak.kept[:4])
    if kept:
        message += f" `reset` keeps {kept}."
    advice = f"Set {kept or 'everything that `step` changes'} in `reset`."
    claim = Claim("leak", (leak.before,), (leak.fresh,))
    at = leak.origin or case.landmarks.reset
    return found(
        finding(
            case, "reset-leak", "error", message, advice, at=at, ground="a breach of contract", claim=claim
        )
    )


register(
    Rule(
        "reset-leak",
        __doc__,
        check,
        rank=20,
        explains="everything",
        weights_help=False,
        log_lacks="episodes played twice",
    )
)
