"""Charts of a logged training run."""

from collections.abc import Mapping, Sequence

from rewardlint.evidence.report import TrainingRun
from rewardlint.reports.page.charts import Chart, Series


def training_charts(run: TrainingRun, colours: Mapping[str, str]) -> dict[str, list[Chart]]:
    """By caption: the charts that the reader chooses from."""
    marks = [] if run.onset is None else [(run.onset, "hacking begins")]

    def chart(label: str, series: Sequence[Series], *, is_percent: bool = False) -> list[Chart]:
        return [Chart(label, run.axis, run.steps, series, marks, is_percent)] if series else []

    names = [name for name in colours if name in run.means]
    shares = [Series(name, colours[name], run.shares[name], "area") for name in names if name in run.shares]
    means = [Series(name, colours[name], run.means[name]) for name in names]
    total = [Series("total", "--ink", run.total, "dashed")] if run.total else []
    outcomes = [
        *chart("success rate", whole("success rate", run.success), is_percent=True),
        *chart("episode length", whole("episode length", run.length)),
        *(
            each
            for cause, parts in run.endings.items()
            for each in chart(f"ended by {cause}", whole(cause, parts), is_percent=True)
        ),
    ]
    alone = [
        each for name in names if name in run.lows for each in chart(name, spread(run, name, colours[name]))
    ]
    figures = {
        "Each term's share of the reward": chart("", shares, is_percent=True),
        "How episodes went": outcomes,
        "What each term paid": chart("all terms", means + total) + alone,
    }
    return {caption: charts for caption, charts in figures.items() if charts}


def whole(name: str, values: Sequence[float | None] | None) -> list[Series]:
    return [Series(name, "--ink", values)] if values else []


def spread(run: TrainingRun, name: str, colour: str) -> list[Series]:
    """The mean between its extremes, so that a spike shows."""
    return [
        Series("lowest", colour, run.lows[name], "edge", "low"),
        Series("highest", colour, run.highs[name], "band", "high"),
        Series(name, colour, run.means[name]),
    ]
