"""Work out what counts as the goal, where nobody has said."""

from collections.abc import Sequence

import numpy as np

from rewardlint.evidence.base import Bools, Floats
from rewardlint.evidence.episodes import Episode
from rewardlint.evidence.goal import Goal
from rewardlint.evidence.measurements import Measurements, Steps
from rewardlint.evidence.terms import Term
from rewardlint.evidence.words import SUCCESS, hints, words
from rewardlint.intent import names
from rewardlint.intent.endings import early_endings, find_horizon
from rewardlint.intent.steps import all_episodes, pool

# An ending stands out if it pays more than any other step, by this share of the other steps' range.
STANDS_OUT = 0.5
# Endings with more different payments than this pay a score, and not one of a few prizes.
FEW_PRIZES = 4
# A term that varies freely on other steps can stand out on a last one by luck, but not on this share of them.
NO_LUCK = 0.2
# Random actions meet an ending that takes skill in fewer than this share of their episodes.
SELDOM = 0.02


def infer_goal(measured: Measurements) -> Goal:
    """The ending whose reward, shaping aside, stands out upward; failing that, one that looks like a goal."""
    episodes = all_episodes(measured)
    steps = pool(episodes, [term.name for term in measured.terms], measured.explored)
    if not steps.terminated.any():
        return Goal()
    if named := tuple(name for name, role in measured.roles.items() if role == "goal"):
        return Goal(kind="ending", terms=named)
    return _by_prize(measured.terms, episodes, steps) or _presumed(measured, episodes) or Goal()


def _by_prize(terms: Sequence[Term], episodes: Sequence[Episode], steps: Steps) -> Goal | None:
    lengths = [len(episode) for episode in episodes if episode.ending == "terminated"]
    on_schedule = lengths.count(find_horizon(episodes) or 0) > len(lengths) / 2 or (
        len(set(lengths)) == 1 and len(lengths) == len(episodes)
    )
    plain = [term for term in terms if not _is_shaping(term) and not term.is_adjustment]
    total = sum((steps.terms[term.name] for term in plain), np.zeros(len(steps.rewards)))
    usual = np.median(total[~steps.terminated]) if not steps.terminated.all() else 0.0

    prizes = {}
    for term in plain:
        paid = steps.terms[term.name]
        threshold = _threshold(paid, steps.terminated, on_schedule)
        # A part of a fine that happens to be positive is no prize: the ending as a whole must not charge.
        if threshold is not None and paid.max() > 0 and np.median(total[paid > max(threshold, 0)]) > usual:
            prizes[term.name] = (float(paid.max()), max(threshold, 0.0))
    if prizes:
        largest = max(top for top, _ in prizes.values())
        chosen = tuple(name for name, (top, _) in prizes.items() if top > largest / 2)
        return Goal(kind="ending", terms=chosen, threshold=min(prizes[name][1] for name in chosen))
    # With a prize still unreached, an ending that is merely cheaper than a step is more likely a crash.
    if any(
        not steps.terms[term.name].any() and not term.reached and (term.weight or 1) > 0 for term in plain
    ):
        return None
    threshold = _threshold(total, steps.terminated, on_schedule)
    if threshold is None:
        return None
    return Goal(kind="ending", terms=tuple(term.name for term in plain), threshold=threshold)


def _is_shaping(term: Term) -> bool:
    return term.is_difference or term.potential not in (None, "none")


def _threshold(paid: Floats, terminated: Bools, on_schedule: bool) -> float | None:
    """What the endings that stand out pay more than."""
    ends = paid[terminated]
    usual = paid[~terminated] if not terminated.all() else np.zeros(1)
    size = np.abs(paid).max()
    bar = usual.max() + STANDS_OUT * np.ptp(usual) + 1e-6 * size
    if ends.max() <= bar:
        return None
    prizes = np.unique((ends[ends > bar] / size).round(6))
    varies = len(np.unique((usual / size).round(6))) > FEW_PRIZES
    scores = len(np.unique((ends / size).round(6))) > FEW_PRIZES + 1
    if on_schedule and (scores or (varies and len(prizes) == (ends > bar).sum())):
        return None  # A score that every episode gets at a set time is the task itself, and no event.
    if varies and (ends > bar).mean() < NO_LUCK and ends.max() < usual.max() + 2 * np.ptp(usual):
        return None
    # Prizes that hardly repeat are graded, by speed say, and all mark the goal. Otherwise only the best do.
    if len(prizes) > FEW_PRIZES or (prizes.min() > 0 and (ends > bar).sum() < 3 * len(prizes)):
        return float(bar)
    return float(max(bar, (usual.max() + ends.max()) / 2))


def _presumed(measured: Measurements, episodes: Sequence[Episode]) -> Goal | None:
    """An ending with no prize, that is called a success, or that takes skill and is spared a fine."""
    groups = early_endings(episodes, find_horizon(episodes))
    random = [e for b in measured.behaviours if b.aim in ("random", "idle") for e in b.episodes]
    for cause, ended in groups.items():
        # One that meets the same condition on the very last step is the same ending, and no rival to it.
        rivals = [e for e in episodes if e not in ended and (cause is None or e.cause != cause)]
        others = [episode.rewards[-1] for episode in rivals if episode.ending == "terminated"]
        lowest = min(episode.rewards[-1] for episode in ended)
        if others and max(others) >= lowest:
            continue
        lucky = np.mean([episode in ended for episode in (*random, *measured.exploration)] or [True])
        fined = bool(others) and max(others) < 0 <= lowest and cause is not None
        if _called_success(cause, ended) or (fined and lucky < SELDOM):
            floor = max(others, default=lowest - 4 * max(np.abs(e.rewards).max() for e in ended) - 1e-12)
            return Goal(kind="ending", threshold=float((floor + lowest) / 2), presumed=True)
    return None


def _called_success(cause: str | None, ended: Sequence[Episode]) -> bool:
    raised = [key for key in ended[0].last_info if all(e.last_info.get(key) == 1 for e in ended)]
    said = [text for text in (*raised, cause or "") if "not" not in words(text)]
    return any(hints(text, SUCCESS | names.GOAL) and not hints(text, names.FAILURE) for text in said)
