"""Work out what counts as the goal, where nobody has said."""

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import Measurements
from rewardlint.evidence.terms import Term
from rewardlint.intent import names
from rewardlint.intent.steps import all_episodes, pool

# An ending stands out if it pays more than any other step, by this share of the other steps' range.
STANDS_OUT = 0.5
# Endings with more different payments than this pay a score, and not one of a few prizes.
FEW_PRIZES = 4


def infer_goal(measured: Measurements) -> Goal:
    """The ending whose reward, shaping aside, stands out upward."""
    episodes = all_episodes(measured)
    named = tuple(name for name, role in measured.roles.items() if role == "goal")
    steps = pool(episodes, [term.name for term in measured.terms], measured.explored)
    if not steps.terminated.any():
        return Goal()
    if named:
        return Goal(kind="ending", terms=named)
    lengths = {len(episode) for episode in episodes if episode.ending == "terminated"}
    on_schedule = len(lengths) == 1 and all(episode.ending == "terminated" for episode in episodes)
    plain = [term for term in measured.terms if not _is_shaping(term) and not term.is_adjustment]

    prizes = {}
    for term in plain:
        paid = steps.terms[term.name]
        threshold = _threshold(paid, steps.terminated, on_schedule)
        if threshold is not None and paid.max() > 0 and not names.hints(term.name, names.FAILURE):
            prizes[term.name] = (float(paid.max()), max(threshold, 0.0))
    if prizes:
        largest = max(top for top, _ in prizes.values())
        chosen = tuple(name for name, (top, _) in prizes.items() if top > largest / 2)
        return Goal(kind="ending", terms=chosen, threshold=min(prizes[name][1] for name in chosen))
    # With a prize still unreached, an ending that is merely cheaper than a step is more likely a crash.
    if any(not term.reached and (term.weight or 1) > 0 for term in plain):
        return Goal()
    if any(names.hints(term.name, names.FAILURE) and steps.terms[term.name].max() > 0 for term in plain):
        return Goal()
    total = sum((steps.terms[term.name] for term in plain), np.zeros(len(steps.rewards)))
    threshold = _threshold(total, steps.terminated, on_schedule)
    if threshold is None:
        return Goal()
    return Goal(kind="ending", terms=tuple(term.name for term in plain), threshold=threshold)


def _is_shaping(term: Term) -> bool:
    return term.is_difference or term.potential not in (None, "none")


def _threshold(paid: Floats, terminated: Bools, on_schedule: bool) -> float | None:
    """What the endings that stand out pay more than."""
    ends = paid[terminated]
    usual = paid[~terminated] if not terminated.all() else np.zeros(1)
    bar = usual.max() + STANDS_OUT * np.ptp(usual) + 1e-6 * np.abs(paid).max()
    if ends.max() <= bar:
        return None
    prizes = np.unique(ends[ends > bar].round(6))
    if on_schedule and len(prizes) > FEW_PRIZES:
        return None  # A score that every episode gets at a set time is the task itself, and no event.
    # Prizes that hardly repeat are graded, by speed say, and all mark the goal. Otherwise only the best do.
    if len(prizes) > FEW_PRIZES or (prizes.min() > 0 and (ends > bar).sum() < 3 * len(prizes)):
        return float(bar)
    return float(max(bar, (usual.max() + ends.max()) / 2))
