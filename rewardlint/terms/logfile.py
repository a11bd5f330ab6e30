"""Write terms to CSV, so that a killed process loses no finished episode and no earlier log."""

import csv
import itertools
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.terms import UNEXPLAINED


class Row(NamedTuple):
    """An episode's sums, or one step."""

    episode: int
    step: int
    length: int
    ending: str
    success: int | None
    reward: float
    terms: dict[str, float]


class LogFile:
    """One writer's log. No file is held open, so it survives a fork or a pickle."""

    def __init__(self, path: str | os.PathLike[str], *, per_step: bool) -> None:
        self.path: Path | None = None
        self._wanted, self._per_step = Path(path).expanduser().absolute(), per_step
        self._writer = 0
        self._names: list[str] = []
        self._number = 0
        try:
            self._wanted.parent.mkdir(parents=True, exist_ok=True)
        except OSError as problem:
            raise RewardlintError(f"Cannot write {path}: {problem.strerror}. Choose another path.") from None
        if self._wanted.is_dir():
            raise RewardlintError(f"{path} is a folder. Give a file, such as {Path(path) / 'terms.csv'}.")

    def __getstate__(self) -> dict[str, Any]:
        # A copy is another writer.
        return vars(self) | {"path": None}

    def write(self, rows: Sequence[Row], names: Iterable[str], env: int | None = None) -> None:
        """`env` is the file's own number unless it is given."""
        path = self._with_columns(itertools.chain(names, *(row.terms for row in rows)))
        columns = [*self._names, UNEXPLAINED]
        number = self._number if env is None else env
        lines = []
        for episode, step, length, ending, success, reward, terms in rows:
            place = f"{number},{episode},{step}" if self._per_step else f"{number},{episode},{step},{length}"
            values = ",".join([repr(terms.get(name, 0.0)) for name in columns])
            lines.append(f"{place},{ending},{'' if success is None else success},{reward!r},{values}\n")
        _append(path, lines)

    def write_table(self, places: Sequence[tuple[Any, ...]], names: Sequence[str], table: Any) -> None:
        """A place holds the columns before `reward`. A table's row holds it, each term and what is left.

        `names` may only grow. A batch's numbers are float32, and their full digits cost more than its step.
        """
        path = self._with_columns(names)
        # A per-step log has no length.
        form = f"%d,%d,%d,{'%.0s' if self._per_step else '%d,'}%s,%s{',%.8g' * table.shape[1]}\n"
        _append(
            path, [form % (*place, *values) for place, values in zip(places, table.tolist(), strict=True)]
        )

    def _with_columns(self, names: Iterable[str]) -> Path:
        new = [name for name in dict.fromkeys(names) if name not in self._names and name != UNEXPLAINED]
        if self.path is None or self._writer != os.getpid():
            self._names = self._names + new
            self.path = self._claim()
        elif new:
            self._widen(self.path, new)
        return self.path

    def _header(self) -> list[str]:
        place = ["env", "episode", "step", *([] if self._per_step else ["length"])]
        return [
            *place,
            "ending",
            "success",
            "reward",
            *(f"term/{name}" for name in (*self._names, UNEXPLAINED)),
        ]

    def _claim(self) -> Path:
        """Make the first of terms.csv, terms.1.csv... that does not exist. Only one process can make each."""
        wanted, number = self._wanted, 0
        while True:
            path = wanted.with_name(f"{wanted.stem}.{number}{wanted.suffix}") if number else wanted
            try:
                with path.open("x", encoding="utf-8", newline="") as file:
                    file.write(",".join(self._header()) + "\n")
            except FileExistsError:
                number += 1
            else:
                self._number, self._writer = number, os.getpid()
                return path

    def _widen(self, path: Path, new: list[str]) -> None:
        """Add columns for terms that first appear now. The old file stays whole until the new one is."""
        self._names = self._names + new
        draft = path.with_name(f".{path.name}.part")
        with (
            path.open(encoding="utf-8", newline="") as old,
            draft.open("w", encoding="utf-8", newline="") as file,
        ):
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(self._header())
            for *row, unexplained in itertools.islice(csv.reader(old), 1, None):
                writer.writerow([*row, *["0.0"] * len(new), unexplained])
        draft.replace(path)


def _append(path: Path, lines: list[str]) -> None:
    with path.open("ab") as file:
        file.write("".join(lines).encode())
