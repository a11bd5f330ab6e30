"""A table, with what its columns mean and how its rows follow each other."""

from collections.abc import Sequence
from dataclasses import dataclass

from rewardlint.logs import vocabulary
from rewardlint.logs.columns import Columns
from rewardlint.logs.layout import Layout, find_layout
from rewardlint.logs.ledger import Ledger, NameTest, find_ledger
from rewardlint.logs.order import Order, find_order
from rewardlint.logs.sample import Sample, take_sample
from rewardlint.logs.table import Engine, Table

LISTED_NAMES = 12
ROWS = {"step": "a step", "episode": "an episode", "summary": "a mean over episodes", "row": "a record"}


@dataclass(frozen=True)
class Plan:
    table: Table
    sample: Sample
    layout: Layout
    ledger: Ledger
    order: Order

    @property
    def counts_steps(self) -> bool:
        """No column counts the run's steps, but the rows add up to them."""
        return self.table.is_monitor or (self.layout.grain == "step" and not self._follows_step)

    @property
    def axis(self) -> str:
        if self.layout.step is not None and self._follows_step:
            name = vocabulary.leaf(self.table.names[self.layout.step])
            return "iteration" if name in vocabulary.ITERATION else "step"
        if self.counts_steps:
            return "step"
        return "row" if self.layout.episode is None and self.layout.grain != "episode" else "episode"

    @property
    def payments(self) -> dict[str, int]:
        """The measures that are summed over steps, `t0`, `t1`, ... and `total`, and their columns."""
        terms = {f"t{index}": column for index, column in enumerate(self.ledger.terms.values())}
        return terms | ({} if self.ledger.total is None else {"total": self.ledger.total})

    @property
    def has_residual(self) -> bool:
        return self.ledger.total is not None and bool(self.ledger.terms) and self.layout.grain != "summary"

    @property
    def gauges(self) -> dict[str, int]:
        """The measures that are read off, and their columns."""
        layout = self.layout
        found = {"success": layout.success, "length": None if layout.grain == "step" else layout.length}
        found |= {f"level{index}": column for index, column in enumerate(layout.curriculum)}
        found |= {f"share{index}": column for index, column in enumerate(layout.end_shares)}
        return {name: column for name, column in found.items() if column is not None}

    @property
    def column_roles(self) -> dict[str, tuple[str, ...]]:
        """Every column, under what it was taken for."""
        layout, header = self.layout, self.table.header
        roles = {
            "terms": tuple(self.ledger.terms.values()),
            "total": (self.ledger.total,),
            "episode": (layout.episode,),
            "step": (layout.step,),
            "success": (layout.success,),
            "length": (self.gauges.get("length"),),
            "run": layout.run,
            "env": (layout.env,),
            "ending": (layout.cause, *layout.end_flags, *layout.end_shares),
            "curriculum": layout.curriculum,
        }
        used = {column for columns in roles.values() for column in columns}
        roles["unused"] = tuple(at for at, name in enumerate(header) if name and at not in used)
        named = {role: tuple(header[at] for at in found if at is not None) for role, found in roles.items()}
        return {role: names for role, names in named.items() if names}

    @property
    def description(self) -> str:
        roles, order = self.column_roles, self.order
        unused = roles.pop("unused", ())
        taken = "; ".join(f"{role}: {listed(names)}" for role, names in roles.items())
        absent = [role for role in ("terms", "total", "success") if role not in roles]
        if "ending" in roles and "success" in absent:
            absent.remove("success")
        sentences = {
            f"Each row is read as {ROWS[self.layout.grain]}.": True,
            f"The counters show {order.turns} environments that write a row each in turn.": order.turns > 1,
            "Rows are out of order, and were placed by their counters.": order.scattered
            or not order.in_sequence,
            "A new episode is taken to begin wherever the step starts again.": self.layout.grain == "step"
            and roles.keys().isdisjoint(("episode", "ending")),
            f"Columns taken as {taken}.": True,
            f"No column for {', '.join(absent)}.": absent,
            f"Not used: {listed(unused)}.": unused,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)

    @property
    def _follows_step(self) -> bool:
        return self.layout.step is not None and self.order.counter == self.layout.step


def make_plan(engine: Engine, table: Table, columns: Columns, sounds_paid: NameTest) -> Plan:
    sample = take_sample(engine, table)
    layout = find_layout(table, sample, columns)
    ledger = find_ledger(table, sample, layout, columns, sounds_paid)
    measured = [*ledger.terms.values(), *([] if ledger.total is None else [ledger.total])]
    return Plan(table, sample, layout, ledger, find_order(table, sample, layout, measured))


def listed(names: Sequence[str]) -> str:
    more = len(names) - LISTED_NAMES
    return ", ".join(f"`{name}`" for name in names[:LISTED_NAMES]) + f" and {more} more" * (more > 0)
