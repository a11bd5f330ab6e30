"""TensorBoard event files, read into a table with a row a step and a column a tag.

TensorBoard's own accumulator keeps only 10,000 points a tag, and its record reader checks a checksum in
pure Python, so the records are framed here and only decoded by TensorBoard.
"""

import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.long import spread
from rewardlint.logs.table import Engine, NotALogError, Table, check_width

# A record is its length, a checksum of that, the data, and a checksum of the data.
FRAME = struct.Struct("<QI")
CHECKSUM_BYTES = 4
# What is kept of each scalar. `lap` counts the times that training went back to an earlier step.
POINT = ("lap", "c0", "label", "value")


def is_event_file(path: Path) -> bool:
    return "tfevents" in path.name


def owning_folder(path: Path) -> Path:
    """The run's folder. `add_scalars` writes each key to a folder beneath it, named after tag and key."""
    return _scalars_key(path)[0]


def read_events(engine: Engine, name: str, paths: Sequence[Path]) -> Table:
    """One folder's files, in the order of writing. A step that is logged again starts new rows."""
    points = _Points(name)
    for path in sorted(paths, key=_opened_at):
        points.add(path)
    if not points.tags:
        raise NotALogError(f"The TensorBoard files of {name} hold no scalars.")
    columns = np.frombuffer(points.cells).reshape(-1, len(POINT)).T
    source = engine.register(pyarrow.table(dict(zip(POINT, columns, strict=True))))
    sql = spread(engine, name, f"FROM {source}", ["lap", "c0"], [str(each) for each in points.tags.values()])
    return Table(name, sql, ("step", *points.tags), remarks=tuple(points.remarks))


@dataclass
class _Points:
    name: str
    cells: "array[float]" = field(default_factory=lambda: array("d"))
    tags: dict[str, int] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    # By tag: its lap and its last step.
    reached: dict[str, tuple[int, int]] = field(default_factory=dict)

    def add(self, path: Path) -> None:
        key, seen, lap = _scalars_key(path)[1], set(), 0
        for event in _events(path, self.remarks):
            if event.HasField("session_log") and event.session_log.status == event.session_log.START:
                self._purge(path, event.step)
            for tag, value in _scalars(event):
                tag += key
                if tag not in self.tags:
                    self.tags[tag] = len(self.tags)
                    check_width(self.name, len(self.tags))
                # A tag that an earlier run did not log belongs with the others of its file.
                own, last = self.reached.get(tag, (lap, event.step - 1))
                own += event.step < last or (event.step == last and tag not in seen)
                if tag not in seen:
                    own = lap = max(own, lap)
                    seen.add(tag)
                self.reached[tag] = own, event.step
                self.cells.extend((own, event.step, self.tags[tag], value))

    def _purge(self, path: Path, step: int) -> None:
        points = np.array(self.cells).reshape(-1, len(POINT))
        voided = points[:, POINT.index("c0")] >= step
        if voided.any():
            self.cells = array("d", points[~voided].tobytes())
            self.reached = {tag: (lap, min(last, step - 1)) for tag, (lap, last) in self.reached.items()}
            self.remarks.append(
                f"{path} resumes with purge_step={step}. As in TensorBoard, the {voided.sum():,} values "
                "that were logged earlier for that step and later ones are left out."
            )


def _opened_at(path: Path) -> float:
    return float(next((event.wall_time for event in _events(path, [])), 0))


def _scalars_key(path: Path) -> tuple[Path, str]:
    """The run's folder, and "/key" if `add_scalars` wrote this file.

    For the tag a/b, PyTorch writes to the folder a_b_key, and tensorboardX to a/b/key.
    """
    tags = (tag for event in _events(path, []) for tag, _ in _scalars(event))
    folder, tag = path.parent, next(tags, "")
    flat, nested = tag.replace("/", "_") + "_", Path(tag).parts
    if tag and folder.name.startswith(flat):
        found = folder.parent, "/" + folder.name.removeprefix(flat)
    elif tag and folder.parent.parts[-len(nested) :] == nested:
        found = folder.parents[len(nested)], "/" + folder.name
    else:
        return folder, ""
    # The writer that made the folder has a file of its own above it.
    is_run = any(map(is_event_file, found[0].iterdir()))
    return found if is_run and next(tags, tag) == tag else (folder, "")


def _events(path: Path, remarks: list[str]) -> Iterator[Any]:
    try:
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
        from tensorboard.compat.proto.event_pb2 import Event
    except ImportError:
        raise RewardlintError(f"Reading {path} needs TensorBoard: pip install tensorboard") from None
    try:
        yield from map(Event.FromString, _records(path, remarks))
    except DecodeError:
        raise RewardlintError(f"{path} is damaged: it holds a record that is not an event.") from None


def _scalars(event: Any) -> Iterator[tuple[str, float]]:
    for entry in event.summary.value:
        value = entry.simple_value if entry.HasField("simple_value") else _from_tensor(entry)
        if value is not None:
            yield entry.tag, value


def _from_tensor(entry: Any) -> float | None:
    if not entry.HasField("tensor") or any(
        dimension.size != 1 for dimension in entry.tensor.tensor_shape.dim
    ):
        return None
    from tensorboard.util.tensor_util import make_ndarray

    tensor = make_ndarray(entry.tensor)
    return float(tensor.item()) if tensor.dtype.kind in "fiub" else None


def _records(path: Path, remarks: list[str]) -> Iterator[bytes]:
    left = path.stat().st_size
    with path.open("rb") as file:
        while left >= FRAME.size:
            length, _ = FRAME.unpack(file.read(FRAME.size))
            if FRAME.size + length + CHECKSUM_BYTES > left:
                break
            left -= FRAME.size + length + CHECKSUM_BYTES
            yield file.read(length + CHECKSUM_BYTES)[:length]
    if left:
        remarks.append(f"The last record of {path} is cut off ({left:,} bytes), and was dropped.")
