"""From paths and DataFrames to training logs: find the files, plan each, and pool those of one run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.training import TrainingLog
from rewardlint.logs import bins, vocabulary
from rewardlint.logs.columns import Columns
from rewardlint.logs.delimited import read_delimited
from rewardlint.logs.events import is_event_file, read_events
from rewardlint.logs.layout import MissingColumnError, find_layout
from rewardlint.logs.ledger import NameTest, find_ledger
from rewardlint.logs.long import is_wandb_export, join_wandb_exports, widen
from rewardlint.logs.reduce import Plan, reduce_to_slots
from rewardlint.logs.sample import take_sample
from rewardlint.logs.structured import read_frame, read_json, read_parquet
from rewardlint.logs.table import Engine, NotALogError, Table, open_engine, reading

if TYPE_CHECKING:
    import pandas

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
PARQUET_SUFFIXES = (".parquet", ".pq")
SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES, *PARQUET_SUFFIXES)
# A library writes one run in several of these formats, side by side.
LIBRARY_FILE = re.compile(r"progress\.(csv|json)|result\.json|.*monitor\.csv|.*tfevents.*")
# What marks a folder of our own reports, whose CSV files are not training logs.
REPORT_MARK = "report.html"
LISTED_COLUMNS = 12


@dataclass(frozen=True)
class Logs:
    runs: tuple[TrainingLog, ...]
    # On files that were passed over.
    remarks: tuple[str, ...]


def read_logs(
    sources: "Sequence[str | Path | pandas.DataFrame]", columns: Columns, sounds_paid: NameTest
) -> Logs:
    if not sources:
        raise RewardlintError("Give at least one log: a file, a run's folder or a DataFrame.")
    with open_engine() as engine:
        reader = _Reader(engine, columns, sounds_paid)
        for source in sources:
            reader.add(source)
        runs = [run for group in reader.finish() for run in _reduce(engine, group)]
    return Logs(tuple(runs), tuple(reader.passed_over))


@dataclass
class _Reader:
    engine: Engine
    columns: Columns
    sounds_paid: NameTest
    # Each entry is the files of one run, or one file of several runs.
    groups: list[list[Plan]] = field(default_factory=list)
    exports: list[Table] = field(default_factory=list)
    seen: set[Path] = field(default_factory=set)
    passed_over: list[str] = field(default_factory=list)
    frames: int = 0

    def add(self, source: "str | Path | pandas.DataFrame") -> None:
        if not isinstance(source, str | Path):
            if not hasattr(source, "set_axis"):
                raise RewardlintError(f"A log is a path or a pandas DataFrame, not {type(source).__name__}.")
            self.frames += 1
            self.groups += [[plan] for plan in self._plans(read_frame(self.engine, source, self.frames))]
            return
        path = Path(source).expanduser()
        if path.is_dir():
            self._add_folder(path)
        elif path.is_file():
            self.groups += _pooled([plan for each in _with_siblings(path) for plan in self._read([each])])
        else:
            raise RewardlintError(f"There is no file or folder {path}.")

    def finish(self) -> list[list[Plan]]:
        tables = join_wandb_exports(self.engine, self.exports)
        return self.groups + [[self._plan(table)] for table in tables]

    def _add_folder(self, top: Path) -> None:
        before, reasons = (len(self.groups), len(self.exports), len(self.seen)), []
        for folder, files in _log_files(top).items():
            events = [file for file in files if is_event_file(file)]
            found: list[tuple[Path, Plan]] = []
            for paths in [[file] for file in files if file not in events] + [events] * bool(events):
                try:
                    found += [(paths[0], plan) for plan in self._read(paths, str(folder))]
                except (NotALogError, MissingColumnError) as error:
                    reasons.append(str(error))
            self.groups += _pooled(self._without_copies(found))
        if (len(self.groups), len(self.exports)) == before[:2] and (reasons or not before[2]):
            kinds = "It has no CSV, TSV, Parquet, JSON Lines or TensorBoard file."
            raise RewardlintError(f"Found no reward log in {top}. {' '.join(reasons[:3]) or kinds}")
        self.passed_over += [f"Passed over: {reason}" for reason in reasons]

    def _without_copies(self, found: list[tuple[Path, Plan]]) -> list[Plan]:
        """Of a folder's views of one run, keep the fullest."""
        views = [(path, plan) for path, plan in found if LIBRARY_FILE.fullmatch(path.name)]
        others = [plan for path, plan in found if not LIBRARY_FILE.fullmatch(path.name)]
        best = max([*others, *(plan for _, plan in views)], key=_fullness, default=None)
        kept = [
            plan
            for _, plan in views
            if plan is best or (plan.table.is_monitor and best and best.table.is_monitor)
        ]
        self.passed_over += [
            f"Passed over: {path}, which tells less of the same run than {best.table.name}."
            for path, plan in views
            if best and not any(plan is each for each in kept)
        ]
        return others + kept

    def _read(self, paths: list[Path], folder: str | None = None) -> list[Plan]:
        path = paths[0]
        if path.resolve() in self.seen:
            return []
        self.seen.update(each.resolve() for each in paths)
        with reading(str(path)):
            if is_event_file(path):
                table = read_events(self.engine, folder or str(path), paths)
            elif path.suffix.lower() in PARQUET_SUFFIXES:
                table = read_parquet(self.engine, path)
            elif path.suffix.lower() in JSON_SUFFIXES:
                table = read_json(self.engine, path)
            else:
                table = read_delimited(path)
        return self._plans(table)

    def _plans(self, table: Table) -> list[Plan]:
        """W&B exports wait until all are in, since each may hold one metric of several runs."""
        if is_wandb_export(table):
            self.exports.append(table)
            return []
        return [self._plan(widen(self.engine, table, self.columns))]

    def _plan(self, table: Table) -> Plan:
        sample = take_sample(self.engine, table)
        layout = find_layout(table, sample, self.columns)
        return Plan(table, sample, layout, find_ledger(table, sample, layout, self.columns, self.sounds_paid))


def _log_files(top: Path) -> dict[Path, list[Path]]:
    files = defaultdict(list)
    for path in sorted(top.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(top).parts)
        is_log = path.suffix.lower() in SUFFIXES or is_event_file(path)
        if is_log and not hidden and path.is_file() and not path.with_name(REPORT_MARK).exists():
            files[path.parent].append(path)
    return files


def _fullness(plan: Plan) -> tuple[int, bool, bool]:
    return len(plan.ledger.terms), plan.layout.success is not None, plan.layout.grain != "summary"


def _with_siblings(path: Path) -> list[Path]:
    """Parallel environments record to terms.csv, terms.1.csv and so on."""
    numbered = re.compile(rf"{re.escape(path.stem)}\.\d+\.csv")
    siblings = sorted(each for each in path.parent.iterdir() if numbered.fullmatch(each.name))
    if siblings and path.suffix == ".csv" and _is_recording(read_delimited(path)):
        return [path, *filter(_has_rows, siblings)]
    return [path]


def _has_rows(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(file.readline() and file.read(1))


def _is_recording(table: Table) -> bool:
    return f"term/{vocabulary.UNEXPLAINED_LEAF}" in table.header and table.header[0] == "env"


def _pooled(plans: list[Plan]) -> list[list[Plan]]:
    """The files of parallel environments are one run."""
    groups: defaultdict[object, list[Plan]] = defaultdict(list)
    for plan in plans:
        path = Path(plan.table.name)
        parallel = plan.table.is_monitor and re.fullmatch(r"\d+\.monitor\.csv", path.name)
        groups[(plan.table.header, plan.layout, repr(plan.ledger)) if parallel else path].append(plan)
    return list(groups.values())


def _reduce(engine: Engine, plans: list[Plan]) -> Iterator[TrainingLog]:
    first = plans[0]
    slots = bins.pool([reduce_to_slots(engine, plan) for plan in plans])
    if not any(
        slots[f"{measure}_count"].any() or slots[f"{measure}_invalid"].any() for measure in first.payments
    ):
        raise RewardlintError(f"{first.table.name} has no row with a reward in it.")
    name = first.table.name + (f" and {len(plans) - 1} more" if len(plans) > 1 else "")
    roles = _column_roles(first)
    remarks = (
        _describe(first, roles),
        *first.ledger.remarks,
        *(remark for plan in plans for remark in plan.table.remarks),
    )
    labels = sorted(set(slots["run"]))
    for label in labels:
        run = bins.select(slots, np.asarray(slots["run"] == label))
        log = bins.to_log(f"{name}: {label}" if len(labels) > 1 else name, first, run)
        yield replace(log, columns=roles, remarks=(*remarks, *log.remarks))


def _column_roles(plan: Plan) -> dict[str, tuple[str, ...]]:
    layout = plan.layout
    roles = {
        "terms": tuple(plan.ledger.terms.values()),
        "total": (plan.ledger.total,),
        "episode": (layout.episode,),
        "step": (layout.step,),
        "success": (layout.success,),
        "length": (plan.gauges.get("length"),),
        "run": layout.run,
        "env": (layout.env,),
        "ending": (layout.cause, *layout.end_flags, *layout.end_shares),
        "curriculum": layout.curriculum,
    }
    named = {
        role: tuple(plan.table.header[at] for at in found if at is not None) for role, found in roles.items()
    }
    return {role: names for role, names in named.items() if names}


def _describe(plan: Plan, roles: dict[str, tuple[str, ...]]) -> str:
    def quoted(names: Sequence[str]) -> str:
        more = len(names) - LISTED_COLUMNS
        return ", ".join(f"`{name}`" for name in names[:LISTED_COLUMNS]) + f" and {more} more" * (more > 0)

    row = {"step": "a step", "episode": "an episode", "summary": "a mean over episodes", "row": "a record"}
    taken = "; ".join(f"{role}: {quoted(names)}" for role, names in roles.items())
    absent = [role for role in ("terms", "total", "success") if role not in roles]
    unused = [
        name for name in plan.table.header if name and not any(name in names for names in roles.values())
    ]
    return (
        f"Each row is read as {row[plan.layout.grain]}. Columns taken as {taken}."
        + (f" No column for {', '.join(absent)}." if absent else "")
        + (f" Not used: {quoted(unused)}." if unused else "")
    )
