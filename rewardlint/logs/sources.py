"""From paths and DataFrames to training logs: read each file, and pool those of one run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.numbers import counted
from rewardlint.evidence.training import TrainingLog
from rewardlint.logs import bins, folders
from rewardlint.logs.columns import Columns
from rewardlint.logs.delimited import read_delimited, sheets
from rewardlint.logs.events import read_events
from rewardlint.logs.fields import join, sort_by
from rewardlint.logs.ledger import NameTest
from rewardlint.logs.long import as_export, join_exports, widen
from rewardlint.logs.plan import Plan, listed, make_plan
from rewardlint.logs.runs import Run, find_runs
from rewardlint.logs.slots import reduce_to_segments
from rewardlint.logs.structured import read_frame, read_json, read_parquet
from rewardlint.logs.table import Engine, NotALogError, Table, open_engine, reading
from rewardlint.logs.text import open_text

if TYPE_CHECKING:
    import pandas

REASONS_GIVEN = 3


@dataclass(frozen=True)
class Logs:
    runs: tuple[TrainingLog, ...]
    # On files that hold no rewards, and on those that could not be read.
    remarks: tuple[str, ...]
    problems: tuple[str, ...]


def read_logs(
    sources: "Sequence[str | Path | pandas.DataFrame]", columns: Columns, sounds_paid: NameTest, encoding: str
) -> Logs:
    """One file that cannot be used does not stop the others."""
    if not sources:
        raise RewardlintError("Give at least one log: a file, a run's folder or a DataFrame.")
    with open_engine() as engine:
        reader = _Reader(engine, columns, sounds_paid, encoding)
        for source in sources:
            reader.add(source)
        runs = reader.finish()
    if not runs:
        reasons = [*reader.problems, *reader.passed_over]
        raise RewardlintError(
            "Found no reward log. " * (len(reasons) > 1) + " ".join(reasons[:REASONS_GIVEN])
        )
    return Logs(
        tuple(runs), tuple(f"Passed over: {each}" for each in reader.passed_over), tuple(reader.problems)
    )


@dataclass
class _Reader:
    engine: Engine
    columns: Columns
    sounds_paid: NameTest
    encoding: str
    # Each entry is the files of one run, or one file of several runs.
    groups: list[list[Plan]] = field(default_factory=list)
    exports: list[Table] = field(default_factory=list)
    seen: set[Path] = field(default_factory=set)
    passed_over: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    frames: int = 0

    def add(self, source: "str | Path | pandas.DataFrame") -> None:
        if not isinstance(source, str | Path):
            if not hasattr(source, "set_axis"):
                raise RewardlintError(f"A log is a path or a pandas DataFrame, not {type(source).__name__}.")
            self.frames += 1
            with self._noting("DataFrame"):
                self.groups += _pooled(self._plans(read_frame(self.engine, source, self.frames)))
            return
        path = Path(source).expanduser()
        if path.is_dir():
            with self._noting(str(path)):
                self._add_folder(path)
        elif path.is_file():
            self.groups += _pooled(
                [plan for each in folders.with_siblings(path) for plan in self._read([each])]
            )
        else:
            raise RewardlintError(f"There is no file or folder {path}.")

    def finish(self) -> list[TrainingLog]:
        for table in join_exports(self.engine, self.exports):
            with self._noting(table.name):
                self.groups.append([make_plan(self.engine, table, self.columns, self.sounds_paid)])
        logs: list[TrainingLog] = []
        for group in self.groups:
            with self._noting(group[0].table.name):
                logs += _logs(self.engine, group)
        return logs

    @contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            with reading(name):
                yield
        except NotALogError as error:
            self.passed_over.append(str(error))
        except RewardlintError as error:
            self.problems.append(str(error))

    def _add_folder(self, top: Path) -> None:
        contents = folders.list_folder(top)
        if not contents.tables and not contents.events:
            self.passed_over.append(f"{top} has no CSV, TSV, JSON, Parquet, Excel or TensorBoard file.")
        for folder in sorted({*contents.tables, *contents.events}):
            files = [*([each] for each in contents.tables[folder]), contents.events[folder]]
            found = [(paths[0], plan) for paths in files if paths for plan in self._read(paths, folder)]
            self.groups += _pooled(self._without_copies(found))
        if others := [str(path.relative_to(top)) for path in contents.others]:
            self.passed_over.append(f"{listed(others)} in {top}, by the kind of file.")

    def _without_copies(self, found: list[tuple[Path, Plan]]) -> list[Plan]:
        """Of the views of one run that a library and our recorders write to a folder, keep the fullest."""
        views = [plan for path, plan in found if folders.LIBRARY_FILE.fullmatch(path.name)]
        recorded = [plan for path, plan in found if folders.is_recording(path)]
        best = max([*recorded, *views], key=_fullness, default=None)
        kept = []
        for path, plan in found:
            is_copy = folders.LIBRARY_FILE.fullmatch(path.name) and plan is not best
            if best and is_copy and not (plan.table.is_monitor and best.table.is_monitor):
                self.passed_over.append(f"{path}, which tells less of the same run than {best.table.name}.")
            elif len(plan.sample) == 1 and any(len(other.sample) > 1 for _, other in found):
                self.passed_over.append(f"{plan.table.name}, which has only one row.")
            else:
                kept.append(plan)
        return kept

    def _read(self, paths: list[Path], folder: Path | None = None) -> list[Plan]:
        path, plans = paths[0], []
        if path.resolve() in self.seen:
            return []
        self.seen.update(each.resolve() for each in paths)
        with self._noting(str(path)):
            match folders.format_of(path):
                case "events":
                    plans = self._plans(read_events(self.engine, str(folder or path), paths))
                case "parquet":
                    plans = self._plans(read_parquet(self.engine, path))
                case "json":
                    plans = self._plans(read_json(self.engine, open_text(self.engine, path, self.encoding)))
                case "workbook":
                    for sheet in sheets(self.engine, path):
                        with self._noting(sheet.name):
                            plans += self._plans(read_delimited(self.engine, sheet))
                case _:
                    plans = self._plans(
                        read_delimited(self.engine, open_text(self.engine, path, self.encoding))
                    )
        return plans

    def _plans(self, table: Table) -> list[Plan]:
        """Exports of charts wait until all are in, since each may hold one metric of several runs."""
        if export := as_export(table):
            self.exports.append(export)
            return []
        return [
            make_plan(self.engine, widen(self.engine, table, self.columns), self.columns, self.sounds_paid)
        ]


def _fullness(plan: Plan) -> tuple[bool, int, bool, bool]:
    layout = plan.layout
    return len(plan.sample) > 1, len(plan.ledger.terms), layout.success is not None, layout.grain != "summary"


def _pooled(plans: list[Plan]) -> list[list[Plan]]:
    """The Monitor files of parallel environments are one run."""
    groups: defaultdict[object, list[Plan]] = defaultdict(list)
    for plan in plans:
        parallel = plan.table.is_monitor and re.fullmatch(r"\d+\.monitor\.csv", Path(plan.table.name).name)
        groups[(plan.table.header, plan.layout, repr(plan.ledger)) if parallel else plan.table.name].append(
            plan
        )
    return list(groups.values())


def _logs(engine: Engine, plans: list[Plan]) -> list[TrainingLog]:
    first, runs = plans[0], []
    remarks = [first.description, *first.ledger.remarks]
    for plan in plans:
        segments, unplaced = reduce_to_segments(engine, plan)
        runs += find_runs(plan, segments)
        remarks += plan.table.remarks
        remarks += [f"Left out of {plan.table.name}: {counted(unplaced, 'record')} with no {plan.axis}."] * (
            unplaced > 0
        )
    if len(plans) > 1 and runs:
        runs = [replace(runs[0], slots=sort_by(join([run.slots for run in runs]), "position"))]
    runs = [run for run in runs if _has_rewards(first, run)]
    if not runs:
        raise NotALogError(f"{first.table.name} has no row with a reward in it.")
    name = first.table.name + (f" and {len(plans) - 1} more" if len(plans) > 1 else "")
    logs = [bins.to_log(_run_name(name, run, runs), first, run.slots) for run in runs]
    return [
        replace(log, columns=first.column_roles, remarks=(*remarks, *run.remarks, *log.remarks))
        for log, run in zip(logs, runs, strict=True)
    ]


def _has_rewards(plan: Plan, run: Run) -> bool:
    fields = [f"{measure}_{kind}" for measure in plan.payments for kind in ("count", "invalid")]
    return any(run.slots[each].any() for each in fields if each in run.slots)


def _run_name(name: str, run: Run, runs: Sequence[Run]) -> str:
    repeated = any(other.attempt > 1 and other.labels[0] in run.labels for other in runs)
    parts = [run.labels[0], f"run {run.attempt}" * repeated]
    return f"{name}: {', '.join(filter(None, parts)) or 'unnamed'}" if len(runs) > 1 else name
