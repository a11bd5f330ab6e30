"""Charts of probed behaviours and of a solved model."""

from collections.abc import Mapping

import numpy as np

from rewardlint.evidence.episodes import Behaviour
from rewardlint.evidence.report import ModelSummary, Result
from rewardlint.reports.page.charts import Chart, Series
from rewardlint.reports.page.rescoring import mean_ledger
from rewardlint.reports.ranking import valued_terms


def race(result: Result, exploit: Behaviour, wanted: Behaviour) -> Chart:
    """Each one's mean discounted reward so far, which rises towards its value."""
    earned = [mean_ledger(each, valued_terms(result)).sum(axis=1) for each in (exploit, wanted)]
    steps = max(map(len, earned))
    discounts = (1.0 if result.gamma is None else result.gamma) ** np.arange(steps)
    lines = []
    for behaviour, rewards in zip((exploit, wanted), earned, strict=True):
        # After a true end nothing more is earned. After a time limit, what follows was not seen.
        after = np.nan if any(episode.has_tail for episode in behaviour.episodes) else 0.0
        padded = np.pad(rewards, (0, steps - len(rewards)), constant_values=after)
        lines.append(np.append(0.0, np.cumsum(padded * discounts)))
    series = [
        Series(exploit.name, "--error", lines[0], "line", "last"),
        Series(wanted.name, "--ink", lines[1], "dashed", "last"),
    ]
    return Chart("", "step", np.arange(steps + 1), series)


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
    return Chart(
        behaviour.name, f"step (seed {episode.seed}, {episode.ending})", np.arange(len(episode)), series
    )


def sweep(model: ModelSummary, gamma: float | None) -> Chart:
    gammas, values = zip(*sorted(model.sweep), strict=True)
    marks = [(gamma, "this run"), (model.flip_gamma, "best behaviour flips")]
    known = [(where, text) for where, text in marks if where is not None]
    return Chart("", "gamma", gammas, [Series("start value", "--ink", values, merge="last")], known)
