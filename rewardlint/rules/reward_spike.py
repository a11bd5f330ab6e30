"""One step can pay or charge hundreds of times as much as a whole ordinary episode.

The usual cause is a divisor that nears zero: `1 / distance`, or a return over a volatility that starts at
nothing. One such step swamps the value targets of a whole batch. If it pays, a learner that finds it will
do nothing else.

## How it is measured

Every step of every behaviour is compared with a random episode's summed absolute reward. Continuous
actions are also tried a hair from zero and from their limits, and then followed by ordinary ones. A step
counts from 100 times that episode (`spike_ratio`), if it also dwarfs what its term usually pays. The term
must divide by a variable, or else the episodes' largest steps must come suddenly and in ever rarer sizes.

## Stays quiet on

A constant prize or penalty, however large. A large prize that varies a little, as with the time taken. A cost
that grows smoothly as the state drifts away.

## What to do

Put a floor under the divisor that is sensible in its units, or bound the term, for example with `tanh`.
"""

import ast
from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.findings import Finding, Outcome, found, passed
from rewardlint.evidence.terms import Term
from rewardlint.verdict.case import Case
from rewardlint.verdict.formulas import formula_nodes
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.wording import amount, finding

RULE = "reward-spike"
# A step is sudden if it is this many times the one before.
SUDDEN = 10
# Near a pole, a peak of a tenth the size is ten times as likely. A prize's sizes lie together.
TAIL_SPAN, TAIL_MEDIAN, TAIL_PEAKS = 300, 5, 4


def check(case: Case) -> Outcome:
    actions = case.actions
    # Where actions have no limit, a search tries sizes that say nothing of the formula.
    episodes = [
        episode
        for episode in (*case.episodes, *case.measured.nudged)
        if actions.bounded or ((actions.low <= episode.actions) & (episode.actions <= actions.high)).all()
    ]
    if findings := [spike for term in case.terms.values() if (spike := _spike(case, term, episodes))]:
        return found(*findings)
    return passed("No step outweighs ordinary episodes, other than by a fixed prize or penalty.")


def _episode_size(episodes: Sequence[Episode]) -> float:
    return float(np.median([np.abs(episode.rewards).sum() for episode in episodes])) if episodes else 0.0


def _usual_pay(name: str, episodes: Sequence[Episode]) -> float:
    """On the steps where it pays. Each episode has one say, however long it sits on a pole."""
    sizes = [np.abs(episode.term(name)) for episode in episodes]
    medians = [np.median(size[size > 0]) for size in sizes if size.any()]
    return float(np.median(medians)) if medians else 0.0


def _spike(case: Case, term: Term, episodes: Sequence[Episode]) -> Finding | None:
    # A clip on the total may take the spike out again.
    sizes = [np.minimum(np.abs(episode.term(term.name)), np.abs(episode.rewards)) for episode in episodes]
    peaks = np.array([size.max() for size in sizes])
    highest = int(peaks.argmax())
    peak, step = float(peaks[highest]), int(sizes[highest].argmax())
    random = case.measured.exploration
    middling = float(np.median([_episode_size(each.episodes) for each in case.measured.behaviours]))
    ordinary = _episode_size(random) or middling
    if term.is_adjustment or not 0 < case.limits.spike_ratio * ordinary <= peak:
        return None
    if peak < case.limits.spike_ratio * (_usual_pay(term.name, random) or _usual_pay(term.name, episodes)):
        return None

    tail = np.unique(peaks[peaks > peak / TAIL_SPAN])
    ways = {episodes[at].actions.tobytes() for at in np.flatnonzero(peaks == peak).tolist()}
    divisors = _divisors(term)
    # A divisor that is kept off zero, as in `1 / (distance + 1e-6)`, gives the same peak every time.
    is_guarded = any(isinstance(divisor, ast.BinOp | ast.Call) for divisor in divisors)
    is_constant = len(tail) == 1 and len(ways) > 1 and not is_guarded
    is_prize = step == len(sizes[highest]) - 1 and case.ends_early(episodes[highest]) and len(case.terms) == 1
    divides = bool(divisors)
    is_sudden = step == 0 or peak > SUDDEN * sizes[highest][step - 1]
    heavy_tailed = len(tail) >= TAIL_PEAKS and np.median(tail) < peak / TAIL_MEDIAN
    # Skill may earn far more than random actions do, as in a game whose scores grow.
    beyond_skill = peak >= case.limits.spike_ratio * middling
    if not ((divides and not is_constant and not is_prize) or (is_sudden and heavy_tailed and beyond_skill)):
        return None

    episode = episodes[highest]
    paid = float(episode.term(term.name)[step])
    when = f"On step {step + 1:,} from seed {episode.seed}"
    if any(episode is nudged for nudged in case.measured.nudged):
        start = ", ".join(f"{entry:.7g}" for entry in episode.actions[0][:6])
        when += f", after starting with action [{start}{', ...' * (episode.actions.shape[1] > 6)}]"
    message = (
        f"{when}, `{term.name}` {'pays' if paid > 0 else 'charges'} {amount(abs(paid))}. That is "
        f"{amount(peak / ordinary)} times a whole episode of random actions ({amount(ordinary)}), so "
        "one such step swamps all else that a learner has seen."
    )
    advice = (
        "Put a floor under the divisor, or bound" if divides else "Look for a divisor near zero, or bound"
    )
    return finding(case, RULE, "warning", message, f"{advice} the term, for example with `tanh`.", term.name)


def _divisors(term: Term) -> list[ast.expr]:
    """Those of its formula, other than plain numbers."""
    nodes = formula_nodes(term)
    divisors = [node.right for node in nodes if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)]
    return [each for each in divisors if any(isinstance(node, ast.Name) for node in ast.walk(each))]


register(
    Rule(
        RULE,
        __doc__,
        check,
        rank=180,
        at_most="warning",
        explains="nothing",
        weights_help=False,
        log_lacks="single steps",
    )
)
