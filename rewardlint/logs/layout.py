"""Which columns of a table are the run, the episode, the step, the total and the outcome."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.training import Grain
from rewardlint.logs import vocabulary
from rewardlint.logs.columns import Columns
from rewardlint.logs.sample import Sample
from rewardlint.logs.table import Table

# More kinds of ending than this are free text.
MAX_CAUSES = 20
# A seed names a run only if it lasts; some logs give every episode its own.
MIN_RECORDS_A_SEED = 5
# Episodes average more than two steps, so in a per-step log most rows end nothing.
MAX_END_RATE = 0.5
# The part of its moves that a counter makes upward. Parallel workers report a little out of order.
MIN_RISING = 0.8
LISTED_COLUMNS = 40


@dataclass(frozen=True)
class Layout:
    """Positions in a table's header."""

    grain: Grain
    run: tuple[int, ...]
    env: int | None
    episode: int | None
    step: int | None
    # False if `step` starts again with each episode.
    step_is_global: bool
    # Columns that may be the total, likeliest first.
    totals: tuple[int, ...]
    success: int | None
    length: int | None
    # A column that names how an episode ended; flags that it did; and shares of endings by cause.
    cause: int | None
    end_flags: tuple[int, ...]
    end_shares: tuple[int, ...]
    curriculum: tuple[int, ...]
    # The terms come from evaluation episodes, so the total and the outcome must too.
    evaluation: bool

    @property
    def taken(self) -> set[int]:
        single = (self.env, self.episode, self.step, self.success, self.length, self.cause)
        several = (*self.run, *self.totals, *self.end_flags, *self.end_shares, *self.curriculum)
        return {column for column in (*single, *several) if column is not None}


def listing(table: Table) -> str:
    names = [f'"{name}"' for name in table.header[:LISTED_COLUMNS]]
    more = len(table.header) - len(names)
    return ", ".join(names) + (f" and {more} more" if more else "")


class MissingColumnError(RewardlintError):
    def __init__(self, table: Table, option: str, name: str) -> None:
        super().__init__(f'--{option}: {table.name} has no column "{name}". It has {listing(table)}.')


def is_evaluation(name: str) -> bool:
    return not vocabulary.words(name).isdisjoint(("eval", "evaluation", "test"))


def find_layout(table: Table, sample: Sample, columns: Columns) -> Layout:
    names = [vocabulary.plain(name) for name in table.header]
    in_folders = [name for name in names if vocabulary.in_term_folder(name)]
    evaluation = bool(in_folders) and all(map(is_evaluation, in_folders))
    finder = _Finder(table, sample, names, columns, evaluation)

    env = next(finder.named(vocabulary.ENV, text=True), None)
    episode = finder.one("episode", vocabulary.EPISODE, lambda column: "/" not in names[column], text=True)
    run = _run_columns(finder, env, episode)
    totals = finder.totals()
    step = finder.one(
        "step", vocabulary.STEP, lambda column: _is_counter(finder, column, (*run, env), episode)
    )
    length = finder.one("length", vocabulary.LENGTH, lambda column: column != step)
    cause = next(
        (each for each in finder.named(vocabulary.CAUSE, text=True) if _is_cause(sample, each)), None
    )
    flags = tuple(filter(sample.is_flag, finder.named(vocabulary.END_FLAGS)))

    if table.is_monitor:
        grain: Grain = "episode"
    elif _is_summary(names, totals):
        grain, flags = "summary", ()
    else:
        grain = _grain(sample, (*run, env), episode, step, length, cause, flags)
    return Layout(
        grain=grain,
        run=run,
        env=env,
        episode=episode,
        step=step,
        step_is_global=step is not None and (grain != "step" or _runs_on(sample, (*run, env), episode, step)),
        totals=totals,
        success=finder.success(),
        length=length,
        cause=cause,
        end_flags=flags,
        end_shares=finder.where(lambda name: bool(vocabulary.ENDING_FOLDER.match(name))),
        curriculum=finder.where(vocabulary.is_curriculum),
        evaluation=evaluation,
    )


@dataclass(frozen=True)
class _Finder:
    table: Table
    sample: Sample
    names: list[str]
    columns: Columns
    evaluation: bool

    def where(self, test: Callable[[str], bool]) -> tuple[int, ...]:
        return tuple(at for at, name in enumerate(self.names) if test(name) and at not in self.sample.text)

    def named(self, known: Sequence[str], text: bool = False) -> Iterator[int]:
        """Columns with one of these names, likeliest first."""
        terms = vocabulary.matching(self.table.header, self.columns.terms or ())
        found = [
            (is_evaluation(name) != self.evaluation, known.index(vocabulary.leaf(name)), len(name), column)
            for column, name in enumerate(self.names)
            if vocabulary.leaf(name) in known
            and (text or column not in self.sample.text)
            and (not vocabulary.in_term_folder(name) or vocabulary.is_folder_total(name))
            and column not in terms
        ]
        return (entry[-1] for entry in sorted(found))

    def chosen(self, option: str) -> int | None:
        name = getattr(self.columns, option)
        if name is None:
            return None
        if vocabulary.plain(name) not in self.names:
            raise MissingColumnError(self.table, option, name)
        return self.names.index(vocabulary.plain(name))

    def one(
        self, option: str, known: Sequence[str], fits: Callable[[int], bool], text: bool = False
    ) -> int | None:
        chosen = self.chosen(option)
        return next(filter(fits, self.named(known, text)), None) if chosen is None else chosen

    def totals(self) -> tuple[int, ...]:
        chosen = self.chosen("total")
        # A total that holds text is still the total: reading it then names the cell at fault.
        return tuple(self.named(vocabulary.TOTAL, text=True)) if chosen is None else (chosen,)

    def success(self) -> int | None:
        def is_rate(column: int) -> bool:
            top = 100 if "rate" in vocabulary.words(self.names[column]) else 1
            values = self.sample.known(column)
            return bool(((values >= 0) & (values <= top)).all())

        found = self.one("success", vocabulary.SUCCESS, is_rate)
        if found is not None:
            return found
        alike = self.where(lambda name: vocabulary.speaks_of_success(name, self.names))
        return next(filter(is_rate, alike), None)


def _run_columns(finder: _Finder, env: int | None, episode: int | None) -> tuple[int, ...]:
    sample = finder.sample
    records = len(sample) if episode is None else sample.distinct(env, episode)

    def names_a_run(column: int) -> bool:
        if finder.names[column] != "seed":
            return "/" not in finder.names[column]
        seeded = records if episode is None else sample.distinct(env, episode, column)
        by_behaviour = "behaviour" in finder.names
        return not by_behaviour and seeded >= MIN_RECORDS_A_SEED * sample.distinct(column)

    return tuple(filter(names_a_run, finder.named(vocabulary.RUN, text=True)))


def _is_counter(finder: _Finder, column: int, streams: Sequence[int | None], episode: int | None) -> bool:
    """`steps` may count the run's steps or one episode's, and `t` may be seconds."""
    sample, name = finder.sample, vocabulary.leaf(finder.names[column])
    values = sample.numbers[column]
    if name == "t" and (finder.table.is_monitor or (sample.known(column) % 1).any()):
        return False
    if name not in vocabulary.LENGTH and episode is None:
        return True
    groups = sample.groups(*streams)
    order = np.lexsort([groups] if episode is None else [sample.numbers[episode], groups])
    moves = np.diff(values[order])[np.diff(groups[order]) == 0]
    ups, downs = np.count_nonzero(moves > 0), np.count_nonzero(moves < 0)
    if name in vocabulary.LENGTH:
        return bool(ups > MIN_RISING * len(moves))
    return bool(ups >= downs * MIN_RISING / (1 - MIN_RISING) or ups == np.count_nonzero(moves == 1))


def _is_cause(sample: Sample, column: int) -> bool:
    is_text = column in sample.text or not sample.codes[column].any()
    return is_text and sample.distinct(column) <= MAX_CAUSES


def _is_summary(names: list[str], totals: tuple[int, ...]) -> bool:
    if any(vocabulary.RESCALED_TERM.match(name) for name in names):
        return True
    return bool(totals) and not vocabulary.words(names[totals[0]]).isdisjoint(("mean", "avg", "average"))


def _grain(
    sample: Sample,
    streams: Sequence[int | None],
    episode: int | None,
    step: int | None,
    length: int | None,
    cause: int | None,
    flags: tuple[int, ...],
) -> Grain:
    if episode is not None:
        repeats = sample.distinct(*streams, episode) < len(sample) * MAX_END_RATE
        ticks = step is not None and np.median(np.diff(sample.numbers[step])) == 1 if repeats else False
        return "step" if repeats and (length is None or ticks) else "episode"
    if length is not None:
        return "episode"
    ends = [sample.numbers[flag] == 1 for flag in flags] + (
        [] if cause is None else [sample.codes[cause] > 0]
    )
    if ends and 0 < np.any(ends, axis=0).mean() < MAX_END_RATE:
        return "step"
    return "row" if step is None or _runs_on(sample, streams, None, step) else "step"


def _runs_on(sample: Sample, streams: Sequence[int | None], episode: int | None, step: int) -> bool:
    """The step counts through the whole run, instead of starting again with each episode."""
    values = sample.numbers[step]
    if episode is None:
        restarts = np.count_nonzero(values == np.nanmin(values, initial=np.inf)) / sample.distinct(*streams)
        return bool(restarts < MIN_RECORDS_A_SEED or np.median(np.diff(values)) != 1)
    starts = values[np.unique(sample.groups(*streams, episode), return_index=True)[1]]
    return bool(np.mean(starts == starts.min()) <= 0.5 and len(starts) > sample.distinct(*streams))
