"""Which columns are the reward's terms: by the user's word, else by arithmetic, else by their names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rewardlint.evidence.base import Floats
from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.terms import UNEXPLAINED
from rewardlint.evidence.words import PENALTY, REWARD
from rewardlint.logs import vocabulary
from rewardlint.logs.arithmetic import (
    FITS,
    exact_weights,
    is_clipped_or_normalised,
    misfit,
    plain_sums,
    tangled,
)
from rewardlint.logs.columns import Columns
from rewardlint.logs.layout import Layout, MissingColumnError, is_evaluation, listing
from rewardlint.logs.sample import Sample
from rewardlint.logs.table import NotALogError, Table

# The largest public rewards have about forty terms.
MAX_TERMS = 200
# Columns with no telling name are terms if their sum is at least this near the total.
MOSTLY = 0.5
# Names such as `distance` and `energy` are also given to plain measurements, whose sum is further off.
PARTLY = 0.75
# Smooth curves of means fit almost anything, so there only a fit this close is believed.
EXACT = 1e-5
# The search for a total with no telling name tries each column against the others.
MAX_SEARCHED_COLUMNS = 50
MAX_SEARCHED_ROWS = 2000

MEASURED = vocabulary.STATE_WORDS | vocabulary.STATISTICS | vocabulary.WINDOW_WORDS

NameTest = Callable[[str], bool]


@dataclass(frozen=True)
class Ledger:
    # By term: its column.
    terms: dict[str, int]
    total: int | None
    # By term, where it is not 1.
    weights: dict[str, float] = field(default_factory=dict)
    # Terms whose weights the total does not show. Only their signs are in `weights`.
    tangled: tuple[str, ...] = ()
    # The library logs the terms in other units than the total.
    rescaled: bool = False
    # The total is clipped or normalised after the terms are summed.
    reshaped: bool = False
    remarks: tuple[str, ...] = ()


def find_ledger(
    table: Table, sample: Sample, layout: Layout, columns: Columns, sounds_paid: NameTest
) -> Ledger:
    """`sounds_paid` says whether a name is one that people give to terms, such as "progress"."""
    names = table.names
    free = _free_columns(table, layout)
    if columns.terms:
        sure = _chosen(table, columns.terms, free)
    elif table.is_monitor:
        return _monitor(table, layout, free)
    else:
        listed = [
            each for each in free if each in table.listed_terms or vocabulary.in_term_folder(names[each])
        ]
        listed = [each for each in listed if each not in sample.text - sample.dressed]
        sure = [each for each in listed if not vocabulary.is_learner_figure(names[each])]
    others = (
        [] if sure else [each for each in free if each not in sample.text or _is_meant(names, sample, each)]
    )
    pool = _distinct_terms(
        table, sure or [each for each in others if not vocabulary.is_bookkeeping(names[each])]
    )
    totals = [
        each for each in layout.totals if each not in sure and not _accumulates(sample, layout, each, pool)
    ]

    if not totals:
        rest = [
            each for each in free if each not in sample.text and not vocabulary.is_bookkeeping(names[each])
        ]
        totals = _unnamed_total(names, sample, sorted({*rest, *pool}), sure, bool(columns.terms))
        pool, others = ([each for each in group if each not in totals] for group in (pool, others))

    if totals and not sure:
        # The total under a second name is no term, unless it is called one or others stand beside it.
        again = [each for each in pool if misfit(_values(sample, [each]), sample.numbers[totals[0]]) <= EXACT]
        again = [each for each in again if not sounds_paid(names[each])]
        again = [each for each in again if not any(_is_paid(names[other]) for other in pool if other != each)]
        pool, others = ([each for each in group if each not in again] for group in (pool, others))

    rescaled = any(vocabulary.RESCALED_TERM.match(names[each]) for each in sure)
    if not rescaled:
        for each in totals:
            if found := _by_arithmetic(table, sample, each, pool, bool(sure), others, layout, sounds_paid):
                return found
    total = totals[0] if totals else None
    terms = pool if sure else _by_name(names, sample, pool, total, sounds_paid)
    if len(terms) > MAX_TERMS:
        raise RewardlintError(f"{table.name} has over {MAX_TERMS} terms, the limit. Choose with --terms.")
    if not terms and total is None:
        raise NotALogError(
            f"Cannot tell which columns of {table.name} are reward terms: none is named like a term, and "
            f"they add up to no total. Name them with --terms. It has {listing(table)}."
        )
    by_name = "The terms were told by their names alone; --terms overrides that."
    return Ledger(
        terms=_by_term_name(table, terms),
        total=total,
        rescaled=rescaled,
        reshaped=total is not None
        and is_clipped_or_normalised(_values(sample, terms), sample.numbers[total]),
        remarks=(by_name,) if terms and not sure else (),
    )


def _unnamed_total(
    names: list[str], sample: Sample, columns: list[int], sure: list[int], chosen: bool
) -> list[int]:
    """The column that others add up to, whatever they are all called."""
    if not 2 < len(columns) <= MAX_SEARCHED_COLUMNS:
        return []
    sums = plain_sums(_values(sample, columns)[:: len(sample) // MAX_SEARCHED_ROWS + 1])
    named = [at for at, each in enumerate(columns) if each in sure or _is_paid(names[each])]
    # Other things add up too, such as wins and losses to games.
    sums = {at: signs for at, signs in sums.items() if not named or signs[named].any() or at in named}

    def likelihood(at: int) -> tuple[bool, bool, bool, int]:
        """Where a = b + c, also b = a - c. Terms are added, unless they are costs logged as amounts."""
        costs = [place for place, each in enumerate(columns) if vocabulary.words(names[each]) & PENALTY]
        paid_costs = any(sums[at][place] * sample.known(columns[place]).sum() > 0 for place in costs)
        is_total = bool(vocabulary.words(names[columns[at]]) & vocabulary.SUM_WORDS)
        return is_total, not paid_costs and at not in costs, sums[at].min() >= 0, at

    allowed = [at for at in sums if not (columns[at] in sure and (chosen or not likelihood(at)[0]))]
    return [columns[max(allowed, key=likelihood)]] if allowed else []


def _is_meant(names: list[str], sample: Sample, column: int) -> bool:
    """Text that is meant as a term's numbers. Reading it then names the cell at fault."""
    return column in sample.dressed and _is_paid(names[column])


def _free_columns(table: Table, layout: Layout) -> list[int]:
    names = table.names
    taken, copies = layout.taken, vocabulary.copies(table.header)
    return [
        column
        for column, name in enumerate(names)
        if column not in taken
        and column not in copies
        and vocabulary.leaf(name) != UNEXPLAINED
        and is_evaluation(name.rpartition("/")[0]) == layout.evaluation
        and not vocabulary.is_twin(name, names)
    ]


def _chosen(table: Table, patterns: Sequence[str], free: list[int]) -> list[int]:
    chosen: list[int] = []
    for pattern in patterns:
        found = vocabulary.matching(table.header, [pattern])
        found = [each for each in found if each in free] or ([] if "*" in pattern else found)
        if not found:
            raise MissingColumnError(table, "terms", pattern)
        chosen += found
    return list(dict.fromkeys(chosen))


def _monitor(table: Table, layout: Layout, free: list[int]) -> Ledger:
    extras = ", ".join(f"`{table.header[each]}`" for each in free if table.header[each].lower() != "t")
    remark = (
        f"A Monitor file holds the last step's value of {extras}, not the episode's sum, so none is taken "
        "as a term. Log sums with RecordTerms, or name columns that do hold sums with --terms."
    )
    return Ledger({}, layout.totals[0] if layout.totals else None, remarks=(remark,) if extras else ())


def _by_arithmetic(
    table: Table,
    sample: Sample,
    total: int,
    pool: list[int],
    sure: bool,
    others: list[int],
    layout: Layout,
    sounds_paid: NameTest,
) -> Ledger | None:
    names = table.names
    named = pool if sure else [each for each in pool if _is_paid(names[each])]
    # A term may be called `time` or `success`. Only an exact sum, with no weights, can show that.
    doubtful = [*others, *([] if sure or layout.success is None else [layout.success])]
    for candidates in (named, pool, doubtful):
        candidates = [each for each in candidates if each in named or len(sample.known(each))]
        if not 0 < len(candidates) <= MAX_TERMS:
            continue
        preferred = [at for at, column in enumerate(candidates) if column in named]
        values = _values(sample, candidates)
        weights = exact_weights(values, sample.numbers[total], preferred)
        if weights is None:
            weights = exact_weights(np.nan_to_num(values), sample.numbers[total], preferred)
        if weights is None:
            continue
        used = {column: float(weight) for column, weight in zip(candidates, weights, strict=True) if weight}
        if any(abs(weight) != 1 for column, weight in used.items() if column not in pool):
            continue
        inexact = misfit(np.nan_to_num(values) * weights, sample.numbers[total]) > EXACT
        if layout.grain == "summary" and inexact and (sure or not np.isin(weights, (0, 1)).all()):
            continue
        if candidates == named != pool and misfit(values * weights, sample.numbers[total]) > FITS**2:
            # A small term with a plain name may be what is left.
            wider = exact_weights(_values(sample, pool), sample.numbers[total], list(map(pool.index, named)))
            if wider is not None:
                continue
        unknown = [candidates[at] for at in tangled(values, weights, preferred)]
        for column in unknown:
            # A constant with a plain name is more likely a setting than a term.
            is_term = column in named or sounds_paid(names[column])
            used[column] = float(np.sign(used.get(column, 1.0))) * is_term
        unnamed_too = not set(used) <= set(named) and layout.grain != "summary"
        for column in pool:
            silent = not sample.known(column).any() and names[column] not in vocabulary.END_FLAGS
            if sure or (silent and (column in named or sounds_paid(names[column]) or unnamed_too)):
                used.setdefault(column, 1.0 if silent else 0.0)
        terms = _by_term_name(table, sorted(column for column, weight in used.items() if weight))
        factors = {name: used[column] for name, column in terms.items() if used[column] != 1}
        ledger = Ledger(terms, total, factors, tuple(name for name in terms if terms[name] in unknown))
        unpaid = [table.header[each] for each in named if not used.get(each)]
        return replace(ledger, remarks=_weight_remarks(ledger, unpaid))
    return None


def _weight_remarks(ledger: Ledger, unpaid: list[str]) -> tuple[str, ...]:
    fitted = [
        f"`{name}` by {weight:.4g}" for name, weight in ledger.weights.items() if name not in ledger.tangled
    ]
    remarks = {
        "Terms are logged before weighting. To give the total, figures multiply {}.": fitted,
        "The weight of {} cannot be told, because a term is constant or moves with another. "
        "Figures show the logged size.": [f"`{name}`" for name in ledger.tangled],
        "Logged, but the total adds up without it: {}.": [f"`{name}`" for name in unpaid],
    }
    return tuple(remark.format(", ".join(names)) for remark, names in remarks.items() if names)


def _by_name(
    names: list[str], sample: Sample, pool: list[int], total: int | None, sounds_paid: NameTest
) -> list[int]:
    paid = [each for each in pool if _is_paid(names[each])]
    marked = [each for each in paid if vocabulary.words(names[each]) & {*REWARD, "r", "term"}]
    # A logger's other folders hold figures of every kind, so there a name has to say "reward" or "cost".
    loose = [each for each in pool if "/" not in names[each] or "custom_metrics/" in names[each]]
    loose = [each for each in loose if vocabulary.words(names[each]).isdisjoint(MEASURED)]
    hinted = sorted({*paid, *(each for each in loose if sounds_paid(vocabulary.leaf(names[each])))})
    everything = sorted({*paid, *loose})
    if total is None:
        # With no sum to check them by, most of the columns must sound like terms for the rest to count.
        alike = len(hinted) > 1 and 2 * len(hinted) >= len(everything)
        return everything if alike and len(marked) < 2 else paid
    errors = [misfit(_values(sample, each), sample.numbers[total]) for each in (paid, hinted, everything)]
    nearest = (paid, hinted, everything)[int(np.argmin(errors))]
    if min(errors) < MOSTLY:
        return nearest
    return paid if len(marked) > 1 else hinted if errors[1] < PARTLY else paid if errors[0] < PARTLY else []


def _is_paid(name: str) -> bool:
    return bool(vocabulary.words(vocabulary.leaf(name)) & vocabulary.PAYMENT_WORDS)


def _accumulates(sample: Sample, layout: Layout, total: int, terms: list[int]) -> bool:
    """In a per-step log, `total_reward` is often the sum so far."""
    if layout.grain != "step" or not terms:
        return False
    paid, logged = np.nansum(_values(sample, terms), axis=1), sample.numbers[total]
    as_rise = np.isclose(np.diff(logged), paid[1:], rtol=FITS) & (paid[1:] != 0)
    return bool(
        as_rise.sum() > np.count_nonzero(paid) / 2 > np.isclose(logged, paid, rtol=FITS)[paid != 0].sum()
    )


def _values(sample: Sample, columns: Sequence[int]) -> Floats:
    return np.array([sample.numbers[column] for column in columns]).reshape(len(columns), len(sample)).T


def _distinct_terms(table: Table, columns: list[int]) -> list[int]:
    """Two columns of one name are ambiguous."""
    names = [table.names[column] for column in columns]
    for column, name in zip(columns, names, strict=True):
        if names.count(name) > 1:
            raise RewardlintError(
                f'{table.name} has two columns called "{table.header[column]}". Rename one.'
            )
    return columns


def _by_term_name(table: Table, columns: Sequence[int]) -> dict[str, int]:
    short = [vocabulary.term_name(table.header[column]) for column in columns]
    return {
        name if short.count(name) == 1 else table.header[column]: column
        for name, column in zip(short, columns, strict=True)
    }
