"""Charts of probed behaviours and of a solved model."""

from collections.abc import Mapping

import numpy as np

from rewardlint.evidence.episodes import Behaviour
from rewardlint.evidence.report import ModelSummary, Result, Undecided
from rewardlint.reports.page.charts import Chart, Series
from rewardlint.reports.page.rescoring import mean_ledger
from rewardlint.reports.page.scenes import JUDGED
from rewardlint.reports.ranking import valued_terms


def race(result: Result, exploit: Behaviour, wanted: Behaviour) -> Chart:
    """Each one's mean discounted reward so far. What is left of its value comes after the time limit."""
    values = {summary.name: summary.value for summary in result.behaviours}
    earned = [mean_ledger(each, valued_terms(result)).sum(axis=1) for each in (exploit, wanted)]
    steps = max(map(len, earned))
    discounts = (1.0 if result.gamma is None else result.gamma) ** np.arange(steps)
    series, has_tail = [], False
    for behaviour, rewards, (colour, shape) in zip((exploit, wanted), earned, JUDGED, strict=True):
        # After a true end nothing more is earned. After a time limit, what follows was not seen.
        is_cut = any(episode.has_tail for episode in behaviour.episodes)
        padded = np.pad(rewards, (0, steps - len(rewards)), constant_values=np.nan if is_cut else 0.0)
        so_far = np.append(0.0, np.cumsum(padded * discounts))
        series.append(Series(behaviour.name, colour, so_far, shape, "last", values[behaviour.name]))
        has_tail |= is_cut
    return Chart("", "step", np.arange(steps + 1), series, has_tail=has_tail)


def search_so_far(undecided: Undecided) -> Chart:
    steps, values = zip(*undecided.progress, strict=True)
    return Chart("", "environment steps", steps, [Series("best value", "--ink", values, merge="last")])


def trace(behaviour: Behaviour, colours: Mapping[str, str]) -> Chart:
    """What each term paid at each step of the episode with the median return."""
    episodes = sorted(behaviour.episodes, key=lambda episode: float(episode.rewards.sum()))
    episode = episodes[len(episodes) // 2]
    series = [
        Series(name, colour, episode.term(name), merge="peak")
        for name, colour in colours.items()
        if episode.term(name).any()
    ]
    series = series or [Series("reward", "--ink", episode.rewards, merge="peak")]
    return Chart(behaviour.name, f"step (seed {episode.seed})", np.arange(len(episode)) + 1, series)


def sweep(model: ModelSummary, gamma: float | None) -> Chart:
    gammas, values = zip(*sorted(model.sweep), strict=True)
    marks = [(gamma, "this run"), (model.flip_gamma, "best behaviour flips")]
    known = [(where, text) for where, text in marks if where is not None]
    return Chart("", "gamma", gammas, [Series("start value", "--ink", values, merge="last")], known)
