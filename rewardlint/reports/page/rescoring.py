"""What the page needs to rank known behaviours under other weights and another gamma."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.episodes import Behaviour, discounted, lap_of, tail
from rewardlint.evidence.report import BehaviourSummary, Result
from rewardlint.reports.page.charts import rounded
from rewardlint.reports.page.shortfalls import shortfalls
from rewardlint.reports.ranking import ranked_behaviours, ranked_terms, valued_terms
from rewardlint.reports.wording import printable

GAMMAS = (0.5, 0.7, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.993, 0.995, 0.997, 0.998, 0.999, 0.9995)
# Of values at those other gammas, which would otherwise be most of a page with many terms.
DIGITS = 5


def gamma_grid(result: Result) -> list[float | None]:
    """The run's own gamma alone, where the episodes are not at hand."""
    recorded = {behaviour.name for behaviour in result.attachments.behaviours}
    if (
        result.gamma is None
        or not result.linear
        or any(each.name not in recorded for each in result.behaviours)
    ):
        return [result.gamma]
    return [*sorted({*GAMMAS, result.gamma})]


def weighable_terms(result: Result) -> list[str]:
    """Those that count towards a value, and those that would but for a weight of zero."""
    episodes = (episode for behaviour in result.attachments.behaviours for episode in behaviour.episodes)
    muted = {name for episode in episodes for name, paid in episode.muted.items() if paid.any()}
    return [*valued_terms(result), *(name for name in ranked_terms(result) if name in muted)]


def scores(result: Result, colours: Mapping[str, str]) -> dict[str, Any]:
    """Plain data for scores.js. Terms and behaviours go by position, so that any name is safe."""
    names, faults = weighable_terms(result), shortfalls(result)
    gammas = gamma_grid(result)
    episodes = {behaviour.name: behaviour for behaviour in result.attachments.behaviours}
    return {
        "gammas": gammas,
        "gammaIndex": gammas.index(result.gamma),
        "terms": [
            {"name": printable(name), "colour": colours[name], "weight": result.weights.get(name, 1.0)}
            for name in names
        ],
        "fixedWeights": [
            [printable(name), factor] for name, factor in result.weights.items() if name not in names
        ],
        "behaviours": [
            {
                "name": printable(summary.name),
                "interval": summary.interval,
                "shortfall": faults.get(summary.name, ""),
                "rest": summary.value - sum(summary.term_values.values()),
                "values": term_values(summary, episodes.get(summary.name), names, gammas, result.gamma),
            }
            for summary in ranked_behaviours(result)
        ],
    }


def term_values(
    summary: BehaviourSummary,
    behaviour: Behaviour | None,
    names: Sequence[str],
    gammas: Sequence[float | None],
    own_gamma: float | None,
) -> list[list[float]]:
    """Gammas by terms. At the run's gamma they are the very figures that verdicts compared."""
    own = [summary.term_values.get(name, 0.0) for name in names]
    if behaviour is None or len(gammas) == 1:
        return [own]
    muted = {name for episode in behaviour.episodes for name in episode.muted}
    if muted:
        restored = tuple(replace(each, terms={**each.terms, **each.muted}) for each in behaviour.episodes)
        behaviour = replace(behaviour, episodes=restored)
        unweighted = behaviour.values(names, own_gamma or 1).mean(axis=0).tolist()
        own = [unweighted[at] if name in muted else own[at] for at, name in enumerate(names)]
    whole, cut_short = mean_ledger(behaviour, names), tail_ledgers(behaviour, names)
    return [
        own
        if gamma is None or gamma == own_gamma
        else rounded(
            sum((tail(ledger, gamma, lap=lap) for lap, ledger in cut_short), discounted(whole, gamma)), DIGITS
        ).tolist()
        for gamma in gammas
    ]


def mean_ledger(behaviour: Behaviour, names: Sequence[str]) -> Floats:
    """Steps by terms. Values are linear in the ledger, so episodes can be averaged before discounting."""
    total = np.zeros((max(map(len, behaviour.episodes), default=0), len(names)))
    for episode in behaviour.episodes:
        total[: len(episode)] += episode.ledger(names) / len(behaviour.episodes)
    return total


def tail_ledgers(behaviour: Behaviour, names: Sequence[str]) -> list[tuple[int, Floats]]:
    """The parts of the mean ledger that go on past a time limit: one for each length and lap."""
    parts: dict[tuple[int, int], Any] = defaultdict(float)
    for episode in behaviour.episodes:
        if episode.has_tail:
            ledger = episode.ledger(names)
            parts[len(episode), lap_of(ledger)] += ledger / len(behaviour.episodes)
    return [(lap, ledger) for (_, lap), ledger in parts.items()]
