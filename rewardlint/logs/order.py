"""How a table's rows follow each other, told from how its counters behave in the first of them."""

from dataclasses import dataclass, replace

import numpy as np

from rewardlint.evidence.base import Floats, Ints
from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.layout import Layout
from rewardlint.logs.sample import Sample
from rewardlint.logs.table import Table

# The most environments that are recognised as taking turns with no column to name them.
MAX_TURNS = 256
# A reading of the rows must make this much more of them follow on, to beat a simpler one.
CLEARLY_BETTER = 0.1
# A counter that falls on this part of its moves, and this often, is not in order at all.
DISORDER = 0.1
MIN_FALLS = 3


@dataclass(frozen=True)
class Order:
    # The column that places a record in its run. With none, the order of the rows does.
    counter: int | None
    # That many environments write a row each in turn, and no column names them.
    turns: int = 1
    # The rows of an episode are not next to each other, so only its number gathers them.
    scattered: bool = False
    # Rows follow the counter, so a fall in it means that training went back or began again.
    in_sequence: bool = True
    # The counter's usual rise from one record to the next.
    stride: float = 1.0


def find_order(table: Table, sample: Sample, layout: Layout, measured: list[int]) -> Order:
    """`measured` are the columns of rewards. A logger's other rows may follow another counter."""
    numbered = layout.episode is not None and layout.episode not in sample.text
    counter = layout.step if layout.step_is_global else layout.episode if numbered else None
    order = Order(counter)
    if layout.grain == "step":
        order = _with_streams(table, sample, layout, order)
    if counter is None:
        return order
    streams = _streams(sample, layout, order)
    kept = np.isfinite([sample.numbers[each] for each in measured]).any(axis=0)
    kept &= np.isfinite(sample.numbers[counter])
    before, after = _neighbours(sample.numbers[counter][kept], streams[kept])
    rises = (after - before)[after > before]
    order = replace(order, stride=float(np.median(rises)) if len(rises) else 1.0)
    if layout.grain != "step" and _counts_nothing(sample.numbers[counter][kept], streams[kept]):
        return replace(order, counter=None)
    if not _is_disordered(before, after):
        return replace(order, in_sequence=not order.scattered)
    return replace(order, counter=None) if _is_cyclic(before, after) else replace(order, in_sequence=False)


def _with_streams(table: Table, sample: Sample, layout: Layout, order: Order) -> Order:
    def following(each: Order) -> float:
        return _following(sample, layout, _streams(sample, layout, each), each.turns)

    if layout.env is None and not layout.run and following(order) < 1 - CLEARLY_BETTER:
        best = max((replace(order, turns=turns) for turns in range(1, MAX_TURNS + 1)), key=following)
        order = best if following(best) > max(following(order) + CLEARLY_BETTER, 0.5) else order

    streams = _streams(sample, layout, order)
    if layout.episode is None:
        steps = _neighbours(sample.numbers[layout.step], streams) if layout.step is not None else None
        mixed = steps is not None and _is_disordered(*steps) and following(order) < CLEARLY_BETTER * 3
    else:
        order = replace(order, scattered=_is_scattered(sample, layout.episode, streams))
        places = sample.distinct(*layout.run, layout.env, layout.episode, layout.step)
        mixed = order.scattered and layout.step is not None and places < (1 - CLEARLY_BETTER) * len(sample)
    if mixed:
        raise RewardlintError(
            f"The steps in {table.name} are out of order, and no column tells which episode each belongs to. "
            "Log a column `env` for each parallel environment, or give each episode a number of its own."
        )
    return order


def _streams(sample: Sample, layout: Layout, order: Order) -> Ints:
    if order.turns > 1:
        return (np.arange(len(sample)) % order.turns).astype(np.int16)
    return sample.groups(*layout.run, layout.env)


def _neighbours(values: Floats | Ints, streams: Ints) -> tuple[Floats, Floats]:
    """Each value, and the next in its stream."""
    order = np.argsort(streams, kind="stable")
    values, same = values[order], np.diff(streams[order]) == 0
    return np.asarray(values[:-1][same]), np.asarray(values[1:][same])


def _following(sample: Sample, layout: Layout, streams: Ints, turns: int) -> float:
    """The part of the rows that are the next step of the episode in the row before."""
    tests = []
    if layout.episode is not None:
        tests.append(np.equal(*_neighbours(sample.codes[layout.episode], streams)))
    if layout.step is not None:
        before, after = _neighbours(sample.numbers[layout.step], streams)
        # A counter of all environments' steps rises by their number.
        tests.append((after - before == 1) | (after - before == turns))
    return float(np.all(tests, axis=0).sum() / len(sample)) if tests else 1.0


def _is_scattered(sample: Sample, episode: int, streams: Ints) -> bool:
    if episode in sample.text:
        changes = np.count_nonzero(np.not_equal(*_neighbours(sample.codes[episode], streams)))
        return bool(changes > 2 * sample.distinct(episode) * (streams.max() + 1))
    moves = _neighbours(sample.numbers[episode], streams)
    return _is_disordered(*moves) and not (_is_cyclic(*moves) and np.mean(np.equal(*moves)) >= 0.5)


def _is_disordered(before: Floats, after: Floats) -> bool:
    falls = np.count_nonzero(after < before)
    return bool(falls >= MIN_FALLS and falls >= DISORDER * np.count_nonzero(after != before))


def _counts_nothing(values: Floats, streams: Ints) -> bool:
    """It is stuck, or jumps about among a few values, as an episode's length does."""
    before, after = _neighbours(values, streams)
    if len(before) < MIN_FALLS or np.ptp(values) == 0:
        return len(before) >= MIN_FALLS
    repeats = 2 * len(np.unique(values)) * (streams.max() + 1) < len(values)
    return bool(
        repeats and _is_disordered(before, after) and np.corrcoef(values, np.arange(len(values)))[0, 1] < 0.5
    )


def _is_cyclic(before: Floats, after: Floats) -> bool:
    """It counts within something, such as the episodes of each iteration."""
    return bool((after[after < before] == np.nanmin(after)).all())
