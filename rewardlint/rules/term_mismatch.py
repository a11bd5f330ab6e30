"""No fixed weighting of the terms logged in `info` gives the reward.

Training curves of those terms then tell a different story from the reward that the agent gets.

## How it is measured

Entries of `info` that are named as reward terms are fitted to the reward by least squares, on steps
from every behaviour. It takes at least two such entries. The finding names the term that the entries
explain worst, and says whether it is paid but not logged, logged but not paid, or logged as something else.

## Stays quiet on

Terms logged before weighting, or before a clip or a normalisation. Running totals, and sums that are
logged as an episode ends.

## What to do

Build the reward from the same values that are logged.
"""

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.findings import Finding, Outcome, found, inconclusive, not_applicable, passed
from rewardlint.evidence.numbers import number, percent
from rewardlint.evidence.training import TrainingLog
from rewardlint.evidence.words import PENALTY, hints, words
from rewardlint.verdict.case import Case
from rewardlint.verdict.formulas import logging_line
from rewardlint.verdict.rule import Rule, register
from rewardlint.verdict.training.study import Study
from rewardlint.verdict.training.telling import quoted
from rewardlint.verdict.wording import amount, finding

TERM_WORDS = frozenset({"reward", "rewards", "rew", "bonus", "terms", "components", "penalty", "penalties"})
SUM_WORDS = frozenset(
    {"total", "cumulative", "cum", "episode", "episodic", "sum", "return", "mean", "max", "best"}
)
# What float32 rounding leaves, as a share of the typical reward.
ROUNDING = 1e-4
# With fewer steps than this for each entry, some weighting fits by chance.
STEPS_A_KEY = 4
# The steps between the reward's extremes are fitted by themselves if they are more than this share.
UNCLIPPED_SHARE = 0.3
FEWEST_VALUES = 3
MOST_NAMED = 6
# Values printed with three digits are off by less than this part.
LOG_ROUNDING = 0.01
# A mean of the last 100 episodes lags one of the last rollout by up to this part while learning is fast.
LAG = 0.2
# How well a weighting must fit the bins' means to be no accident.
EXACT = 1e-5


def check(case: Case) -> Outcome:
    episodes = [episode for episode in case.episodes if episode.info]
    keys = _logged_terms(sorted({key for episode in episodes for key in episode.info}))
    if not keys:
        return not_applicable("`info` logs no reward terms.")
    if 0 in case.measured.weights.values():
        return not_applicable("A term is switched off with --weight.")
    by_episode = [np.column_stack([e.info.get(key, np.zeros(len(e))) for key in keys]) for e in episodes]
    logged = np.vstack(by_episode)
    paid = {name: np.concatenate([episode.term(name) for episode in episodes]) for name in case.terms}
    rewards = np.concatenate([episode.rewards for episode in episodes])
    for name, factor in case.measured.weights.items():
        rewards = rewards - paid.get(name, 0) * (1 - 1 / factor)
    if not np.isfinite(logged).all() or len(rewards) < STEPS_A_KEY * len(keys):
        return not_applicable("`info` logs too few finite values.")
    if not rewards.any():
        return inconclusive("No behaviour earned anything to set the logged terms against.")
    if not any(rows[:-1].any() for rows in by_episode) and any(e.rewards[:-1].any() for e in episodes):
        return not_applicable("`info` logs its terms only as an episode ends.")

    adjustments = [term.name for term in case.terms.values() if term.is_adjustment]
    before = rewards - sum(paid[name] for name in adjustments)
    tolerance = ROUNDING * float(np.abs(rewards).mean())
    # Where no source shows a clip, the steps at the reward's extremes may still be clipped ones.
    unclipped = (rewards.min() < rewards) & (rewards < rewards.max())
    if all(term.source == "code" for term in case.terms.values()) or unclipped.mean() <= UNCLIPPED_SHARE:
        unclipped[:] = True
    miss = min(_miss(logged, before), _miss(logged[unclipped], rewards[unclipped]))
    increments = np.vstack([np.diff(rows, axis=0, prepend=0) for rows in by_episode])
    fits = f"The {len(keys)} terms logged in `info` give the reward"
    if miss <= tolerance or _miss(np.hstack([logged, increments]), before) <= tolerance:
        return passed(f"{fits}.")
    left = {name: _miss(logged, values) for name, values in paid.items() if name not in adjustments}
    term = max(left, key=left.__getitem__)
    if adjustments and left[term] <= tolerance:
        return passed(f"{fits} before it is adjusted.")
    if len(case.terms) == 1 and _miss(np.column_stack([logged, np.ones(len(logged))]), before) <= tolerance:
        return passed(f"{fits}, up to an offset.")
    listed = ", ".join(f"`{key}`" for key in keys[:MOST_NAMED]) + ", ..." * (len(keys) > MOST_NAMED)
    message = (
        f"However the terms logged in `info` ({listed}) are weighted, they miss the reward by "
        f"{amount(miss)} a step, so their curves tell another story than the reward does."
    )
    advice, at = "Build the reward from the same values that are logged.", None
    columns = dict(zip(keys, logged.T, strict=True))
    if key := _entry_of(term, paid[term], columns):
        cause, advice = _diagnosis(paid[term], columns[key])
        message += f" `{term}`{'' if key == term else f' (as `{key}`)'} is {cause}."
        at = logging_line(case.landmarks.step, key.rpartition(".")[2]) if case.landmarks.step else None
    elif len(left) > 1:
        message, advice = f"{message} `{term}` is paid but not logged.", f"Log `{term}` too."
    return found(finding(case, "term-mismatch", "warning", message, advice, term, at))


def _logged_terms(keys: list[str]) -> list[str]:
    """Costs, and short names such as r_speed, count once it is clear that terms are being logged."""
    keys = [key for key in keys if not hints(key, SUM_WORDS)]
    if sum(hints(key, TERM_WORDS) for key in keys) < 2:
        return []
    return [key for key in keys if hints(key, TERM_WORDS | PENALTY | {"r"})]


def _entry_of(term: str, paid: Floats, logged: dict[str, Floats]) -> str | None:
    """The entry that stands for this term: by its values, or else by its name."""
    alike = (key for key, values in logged.items() if _common_factor(paid, values))
    named = (key for key in logged if (own := _meaning(key)) and own == _meaning(term))
    return next(alike, None) or next(named, None)


def _meaning(name: str) -> set[str]:
    return set(words(name)) - TERM_WORDS - PENALTY - {"r"}


def _diagnosis(paid: Floats, logged: Floats) -> tuple[str, str]:
    """What is wrong with a term's entry, and what to do."""
    wrong = ~np.isclose(paid, (_common_factor(paid, logged) or 1) * logged, rtol=ROUNDING, atol=0)
    steps = f"on {percent(wrong.mean())} of steps"
    if not paid[wrong].any():
        return f"logged but not paid {steps}", "Log zero on the steps where it is not paid."
    if not logged[wrong].any():
        return f"paid but logged as zero {steps}", "Log it on every step that pays it."
    return f"logged with another value than is paid {steps}", "Log the value that is paid."


def _common_factor(paid: Floats, logged: Floats) -> float | None:
    """The weight that turns the entry into the term on most steps where both are set, if there is one."""
    both = (paid != 0) & (logged != 0)
    # Any two constants are in proportion.
    if len(np.unique(logged[both])) < FEWEST_VALUES:
        return None
    ratios = paid[both] / logged[both]
    factor = float(np.median(ratios))
    return factor if np.isclose(ratios, factor, rtol=ROUNDING, atol=0).mean() > 0.5 else None


def _miss(logged: Floats, target: Floats) -> float:
    """The root mean square that the best fixed weighting leaves."""
    scaled = logged / np.maximum(np.abs(logged).max(axis=0), 1e-300)
    left = target - scaled @ np.linalg.lstsq(scaled, target, rcond=1e-9)[0]
    return float(np.sqrt(np.mean(left**2)))


IN_LOGS = """
Warns when the terms leave over 1% of the total unexplained, under any fixed weighting. Logs of means get a
wide margin, since libraries average the total and the terms over different episodes. Not applied where the
total is clipped or normalised, or where no one factor brings the library's terms to its units.
"""


def check_log(study: Study) -> Outcome:
    log = study.log
    if log.total is None or not log.terms:
        return not_applicable("It takes a total and its terms to compare; --total and --terms name them.")
    part, margin = log.unexplained, LAG if log.grain == "summary" else LOG_ROUNDING
    if part is not None and part <= margin:
        return passed(f"The terms explain all but {part:.1%} of the total.")
    # A library that logs terms in other units may also clip the total at zero.
    in_one_unit = bool(log.weights) and np.nanmin(log.sum_of(*log.terms).means) > 0
    if not log.must_add_up and not in_one_unit:
        return not_applicable(
            "The total is clipped, normalised or in other units, so the terms need not add up."
        )
    if part is None or log.residual is None:
        return inconclusive("No row holds the total and every term.")
    if log.tangled:
        return inconclusive(
            f"The weight of {quoted(log.tangled)} cannot be told from this log, so a missing term may be "
            "hidden in it. Log each term after weighting."
        )
    if _some_weighting_fits(log):
        return passed("The terms give the total under fixed weights.")
    if log.grain == "summary" and abs(log.residual.mean(study.late)) <= margin * log.total.size(study.late):
        return passed("The terms add up once learning settles.")
    return found(
        Finding(
            rule="term-mismatch",
            severity="warning",
            message=(
                f"The terms leave {percent(part)} of the reward unexplained: the total averages "
                f"{number(log.total.mean())} and their sum {number(log.sum_of(*log.terms).mean())}. "
                "No fixed weighting closes the gap."
            ),
            advice="Log the missing term, or choose the right columns with --terms and --total.",
        )
    )


def _some_weighting_fits(log: TrainingLog) -> bool:
    """Weights are read from the log's first rows, where a rare term may not have paid yet."""
    assert log.total is not None
    rows = np.column_stack([*(term.means for term in log.terms.values()), log.total.means])
    rows = rows[np.isfinite(rows).all(axis=1)]
    if len(rows) <= 2 * rows.shape[1]:
        return False
    terms, total = rows[:, :-1], rows[:, -1]
    # The weight of a constant term would stand in for any constant that is missing.
    constant = np.ptp(terms, axis=0) <= EXACT * np.abs(terms).max(axis=0)
    terms, total = terms[:, ~constant], total - terms[:, constant].sum(axis=1)
    return bool(
        np.linalg.norm(terms @ np.linalg.lstsq(terms, total, rcond=None)[0] - total)
        <= EXACT * np.linalg.norm(total)
    )


register(
    Rule(
        "term-mismatch",
        __doc__,
        check,
        rank=40,
        at_most="warning",
        explains="nothing",
        weights_help=False,
        check_log=check_log,
        log_page=IN_LOGS,
    )
)
