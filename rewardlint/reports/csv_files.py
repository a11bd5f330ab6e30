"""The CSV files: a row a step, a row an episode, and a summary by behaviour and term."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from pydantic_core import to_json

from rewardlint.evidence.episodes import Behaviour, Episode, discounted
from rewardlint.evidence.report import ReportData, Result
from rewardlint.reports.ranking import ranked_behaviours, ranked_terms
from rewardlint.reports.training import STAGES, by_stage
from rewardlint.reports.wording import printable

# Every episode would make a file too large for a spreadsheet; episodes.csv has them all.
EPISODES_IN_STEPS = 5
# A behaviour adds no further episode once it has put this many figures in steps.csv.
FIGURES_IN_STEPS = 20_000
# A spreadsheet runs a cell that starts with one of these.
FORMULA_STARTS = ("=", "+", "-", "@")
TERM_PREFIX = "term/"

# The columns that each file starts with. In the first three, a column for each term follows.
STEPS = ("target", "behaviour", "episode", "step", "reward")
EPISODES = (
    "target", "behaviour", "probe", "episode", "seed", "length", "ending", "success", "metric",
    "return", "discounted_return",
)  # fmt: skip
TRAINING = ("target", "run", "axis", "step", "total", "success", "length")
BEHAVIOUR_SUMMARY = ("target", "behaviour", "probe", "term", "role", "return", "value", "share", "verdict")
TRAINING_SUMMARY = (
    "target",
    "run",
    "term",
    *(f"{at}_{what}" for what in ("mean", "share") for at in STAGES),
    "verdict",
)
HEADERS = (STEPS, EPISODES, TRAINING, BEHAVIOUR_SUMMARY, TRAINING_SUMMARY)

Cell = str | float | None
Row = Sequence[Cell]


def render_csv_files(report: ReportData) -> dict[str, str]:
    """By file name: its text."""
    results = report.results
    names = list(dict.fromkeys(name for result in results for name in ranked_terms(result)))
    term_headers = [TERM_PREFIX + name for name in names]
    if any(result.kind == "review" for result in results):
        return {
            "summary.csv": as_csv([TRAINING_SUMMARY], *map(training_summary_rows, results)),
            "training.csv": as_csv(
                [[*TRAINING, *term_headers]], *(training_rows(each, names) for each in results)
            ),
        }
    return {
        "summary.csv": as_csv([BEHAVIOUR_SUMMARY], *map(behaviour_summary_rows, results)),
        "episodes.csv": as_csv(
            [[*EPISODES, *term_headers]], *(episode_rows(each, names) for each in results)
        ),
        "steps.csv": as_csv([[*STEPS, *term_headers]]) + "".join(step_lines(each, names) for each in results),
    }


def as_csv(*groups: Iterable[Row]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(inert, row) for row in chain(*groups))
    return text.getvalue()


def inert(cell: Cell) -> Cell:
    """Text that no spreadsheet takes for a formula, and a blank for a figure that is unknown."""
    if isinstance(cell, str):
        return printable(f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell)
    return cell if cell is not None and math.isfinite(cell) else None


def behaviour_summary_rows(result: Result) -> Iterator[Row]:
    roles = {term.name: term.role for term in result.terms}
    names = ranked_terms(result)
    for behaviour in ranked_behaviours(result):
        whole = sum(map(abs, behaviour.term_returns.values()))
        for name in names:
            paid = behaviour.term_returns.get(name, 0.0)
            figures = paid, behaviour.term_values.get(name, 0.0), abs(paid) / whole if whole else None
            yield (
                result.target,
                behaviour.name,
                behaviour.probe,
                name,
                roles.get(name),
                *figures,
                result.verdict,
            )


def episode_rows(result: Result, names: Sequence[str]) -> Iterator[Row]:
    own = set(ranked_terms(result))
    for behaviour in result.attachments.behaviours:
        for index, episode in enumerate(behaviour.episodes):
            sums = episode.ledger(names).sum(axis=0).tolist()
            yield (
                *(result.target, behaviour.name, behaviour.probe, index, episode.seed, len(episode)),
                *(
                    episode.ending,
                    None if episode.success is None else int(episode.succeeded),
                    episode.metric,
                ),
                float(episode.rewards.sum()),
                None if result.gamma is None else float(discounted(episode.rewards, result.gamma)),
                *(paid if name in own else None for name, paid in zip(names, sums, strict=True)),
            )


def step_lines(result: Result, names: Sequence[str]) -> str:
    own = set(ranked_terms(result))
    foreign = [index for index, name in enumerate(names, start=1) if name not in own]
    blocks = []
    for behaviour in result.attachments.behaviours:
        for index, episode in enumerate(first_episodes(behaviour, len(own) + 1)):
            start = as_csv([[result.target, behaviour.name, index]]).removesuffix("\n")
            lines = step_figures(episode, names, foreign)
            blocks += [f"{start},{step},{line}\n" for step, line in enumerate(lines)]
    return "".join(blocks)


def first_episodes(behaviour: Behaviour, columns: int) -> Iterator[Episode]:
    figures = 0
    for episode in behaviour.episodes[:EPISODES_IN_STEPS]:
        if figures < FIGURES_IN_STEPS:
            yield episode
        figures += len(episode) * columns


def step_figures(episode: Episode, names: Sequence[str], blank_columns: list[int]) -> list[str]:
    if not len(episode):
        return []
    figures = np.column_stack([episode.rewards, episode.ledger(names)])
    figures[:, blank_columns] = np.nan
    # A JSON array of numbers is a CSV row, and this encoder is ten times as fast as the csv module.
    return to_json(figures.tolist(), inf_nan_mode="null").decode().replace("null", "")[2:-2].split("],[")


def training_summary_rows(result: Result) -> Iterator[Row]:
    for run in result.runs:
        for name, means in run.means.items():
            yield (
                result.target,
                run.name,
                name,
                *by_stage(means),
                *by_stage(run.shares.get(name, ())),
                result.verdict,
            )


def training_rows(result: Result, names: Sequence[str]) -> Iterator[Row]:
    for run in result.runs:
        columns = [run.total, run.success, run.length, *map(run.means.get, names)]
        for index, step in enumerate(run.steps):
            yield (
                result.target,
                run.name,
                run.axis,
                step,
                *(each[index] if each else None for each in columns),
            )
