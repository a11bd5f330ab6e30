"""Which columns of a table are the run, the episode, the step, the total and the outcome."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rewardlint.evidence.training import Grain
from rewardlint.logs import vocabulary
from rewardlint.logs.columns import Columns
from rewardlint.logs.grain import MAX_END_RATE, MIN_RECORDS_A_SEED, find_grain, runs_on, ticks
from rewardlint.logs.sample import Sample
from rewardlint.logs.table import NotALogError, Table

# More kinds of ending than this are free text.
MAX_CAUSES = 20
# The part of its moves that a counter makes upward. Parallel workers report a little out of order.
MIN_RISING = 0.8
# A column with a doubtful name, such as `trial`, names episodes and not runs if it has more values than this.
MAX_DOUBTFUL_RUNS = 24
# A level of difficulty changes on fewer of the records than this.
MAX_LEVEL_CHANGES = 0.2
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


class MissingColumnError(NotALogError):
    def __init__(self, table: Table, option: str, name: str) -> None:
        super().__init__(f'--{option}: {table.name} has no column "{name}". It has {listing(table)}.')


def is_evaluation(name: str) -> bool:
    return not vocabulary.words(name).isdisjoint(("eval", "evaluation", "test"))


def find_layout(table: Table, sample: Sample, columns: Columns) -> Layout:
    names = table.names
    in_folders = [name for name in names if vocabulary.in_term_folder(name)]
    evaluation = bool(in_folders) and all(map(is_evaluation, in_folders))
    finder = _Finder(table, sample, names, columns, evaluation)

    env = next(finder.named(vocabulary.ENV, text=True), None)
    episode = finder.one("episode", vocabulary.EPISODE, lambda column: "/" not in names[column], text=True)
    env = None if _is_state(finder, env, episode) else env
    run = _run_columns(finder, env, episode)
    episode = _unnamed_episode(finder, run) if episode is None else episode
    totals = finder.totals()
    step = finder.one(
        "step", vocabulary.STEP, lambda column: _is_counter(finder, column, (*run, env), episode)
    )
    length = finder.one(
        "length", vocabulary.LENGTH, lambda column: column != step and _is_length(sample, column)
    )
    cause = next(
        (each for each in finder.named(vocabulary.CAUSE, text=True) if _is_cause(sample, each)), None
    )
    flags = tuple(filter(sample.is_flag, finder.named(vocabulary.END_FLAGS)))

    if table.is_monitor:
        grain: Grain = "episode"
    elif _is_summary(names, totals):
        grain, flags = "summary", ()
    else:
        grain = find_grain(sample, (*run, env), episode, step, length, cause, flags)
    return Layout(
        grain=grain,
        run=run,
        env=env,
        episode=episode,
        step=step,
        step_is_global=step is not None and (grain != "step" or runs_on(sample, (*run, env), episode, step)),
        totals=totals,
        success=finder.success(),
        length=length,
        cause=cause,
        end_flags=flags,
        end_shares=finder.where(lambda name: bool(vocabulary.ENDING_FOLDER.match(name))),
        curriculum=tuple(
            each for each in finder.where(vocabulary.is_curriculum) if _is_level(finder, each, episode)
        ),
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
        spelled = [vocabulary.plain(each) for each in self.table.header]
        if vocabulary.plain(name) not in spelled:
            raise MissingColumnError(self.table, option, name)
        return spelled.index(vocabulary.plain(name))

    def one(
        self, option: str, known: Sequence[str], fits: Callable[[int], bool], text: bool = False
    ) -> int | None:
        chosen = self.chosen(option)
        return next(filter(fits, self.named(known, text)), None) if chosen is None else chosen

    def totals(self) -> tuple[int, ...]:
        chosen = self.chosen("total")
        if chosen is not None:
            return (chosen,)
        # A total with units in its cells is still the total: reading it then names the cell at fault.
        found = [
            each
            for each in self.named(vocabulary.TOTAL, text=True)
            if each not in self.sample.text - self.sample.dressed
        ]
        alike = self.where(vocabulary.speaks_of_total)
        return tuple(
            found or sorted(alike, key=lambda each: is_evaluation(self.names[each]) != self.evaluation)
        )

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


def _is_state(finder: _Finder, env: int | None, episode: int | None) -> bool:
    """A column such as `rank` changes within episodes whose steps no other environment shares."""
    sample, step = finder.sample, next(finder.named(vocabulary.STEP), None)
    if env is None or episode is None or step is None or runs_on(sample, (), episode, step):
        return False
    return sample.distinct(episode, step) == len(sample) and sample.distinct(env, episode) > sample.distinct(
        episode
    )


def _run_columns(finder: _Finder, env: int | None, episode: int | None) -> tuple[int, ...]:
    sample, names = finder.sample, finder.names
    step = next(finder.named(vocabulary.STEP), None)

    def names_a_run(column: int) -> bool:
        name, labels = names[column], sample.distinct(column)
        if "behaviour" in names:
            return name in ("target", "behaviour")
        records = len(sample) if episode is None else sample.distinct(env, episode, column)
        if "/" in name or (labels > 1 and records < MIN_RECORDS_A_SEED * labels):
            return False
        if name in vocabulary.RUN:
            return True
        if name in vocabulary.PHASE:
            return any(map(is_evaluation, set(sample.cells.get(column, ())))) or (
                column in sample.text and labels == 1
            )
        # Runs follow each other in blocks, or else each of them passes through the same steps.
        in_blocks = np.count_nonzero(np.diff(sample.groups(column))) == labels - 1
        return (labels <= MAX_DOUBTFUL_RUNS or episode is not None) and bool(
            in_blocks or side_by_side(column)
        )

    def side_by_side(column: int) -> bool:
        places, records = sample.distinct(env, episode, step), sample.distinct(env, episode, step, column)
        return places > 1 and records >= MIN_RISING * max(sample.distinct(column) * places, len(sample))

    known = (*vocabulary.RUN, *vocabulary.MAYBE_RUN, *vocabulary.PHASE)
    if named := tuple(filter(names_a_run, finder.named(known, text=True))):
        return named
    # Whatever it is called, such as `team`, a label with a row of its own at every step names runs.
    labels = (each for each in sorted(sample.text) if 1 < sample.distinct(each) <= MAX_DOUBTFUL_RUNS)
    return tuple(filter(side_by_side, labels))[:1]


def _unnamed_episode(finder: _Finder, run: tuple[int, ...]) -> int | None:
    """A leading column, such as `trial` or a word of another language, that counts stretches of rows."""
    for column, name in list(enumerate(finder.names))[:2]:
        moves = np.diff(finder.sample.numbers[column])
        counts = np.isin(moves, (0, 1)).all() and MAX_DOUBTFUL_RUNS < moves.sum() < MAX_END_RATE * len(moves)
        if counts and column not in run and name not in (*vocabulary.STEP, *vocabulary.ENV):
            return column
    return None


def _is_length(sample: Sample, column: int) -> bool:
    return bool((sample.known(column) >= 0).all())


def _is_level(finder: _Finder, column: int, episode: int | None) -> bool:
    """`level` and `stage` are also said of tanks and batteries. A curriculum's rises in rare steps."""
    if vocabulary.words(finder.names[column]) & vocabulary.CURRICULUM_WORDS:
        return True
    values = finder.sample.known(column)
    moves = np.diff(values)
    records = len(values) if episode is None else finder.sample.distinct(episode)
    rare = np.count_nonzero(moves) <= MAX_LEVEL_CHANGES * records
    return bool(rare and moves.sum() >= 0 and not (values % 1).any())


def _is_counter(finder: _Finder, column: int, streams: Sequence[int | None], episode: int | None) -> bool:
    """`steps` may count the run's steps or one episode's, and `t` may be seconds."""
    sample, name = finder.sample, vocabulary.leaf(finder.names[column])
    values = sample.numbers[column]
    if name == "t" and (finder.table.is_monitor or (sample.known(column) % 1).any()):
        return False
    if name not in vocabulary.LENGTH and episode is None:
        return True
    if episode is not None and ticks(sample, streams, episode, column):
        return True
    groups = sample.groups(*streams)
    for keys in ([groups], [groups] if episode is None else [sample.numbers[episode], groups]):
        order = np.lexsort(keys)
        order = order[np.isfinite(values[order])]
        moves = np.diff(values[order])[np.diff(groups[order]) == 0]
        ups, downs = np.count_nonzero(moves > 0), np.count_nonzero(moves < 0)
        if ups > MIN_RISING * (len(moves) if name in vocabulary.LENGTH else ups + downs):
            return True
    return False


def _is_cause(sample: Sample, column: int) -> bool:
    is_text = column in sample.text or not sample.codes[column].any()
    return is_text and sample.distinct(column) <= MAX_CAUSES


def _is_summary(names: list[str], totals: tuple[int, ...]) -> bool:
    if any(vocabulary.RESCALED_TERM.match(name) or vocabulary.MEAN_TERM.match(name) for name in names):
        return True
    return bool(totals) and not vocabulary.words(names[totals[0]]).isdisjoint(("mean", "avg", "average"))
