"""TensorBoard event files, streamed into a table of step, tag and value.

TensorBoard's own accumulator keeps only 10,000 points a tag, and its record reader checks a checksum in
pure Python, so the records are framed here and only decoded by TensorBoard.
"""

import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.long import spread
from rewardlint.logs.table import Engine, NotALogError, Table, check_width, path_literal

# A record is its length, a checksum of that, the data, and a checksum of the data.
FRAME = struct.Struct("<QI")
CHECKSUM_BYTES = 4
# rsl_rl logs these a second time with seconds in place of the step.
WALL_CLOCK_SUFFIX = "/time"


def is_event_file(path: Path) -> bool:
    return "tfevents" in path.name


def read_events(engine: Engine, name: str, paths: Sequence[Path]) -> Table:
    """One run. Where a resumed job logs a step again, the later value stands."""
    tags: dict[str, int] = {}
    remarks: list[str] = []
    with NamedTemporaryFile("w", suffix=".csv", dir=engine.scratch, delete=False) as file:
        for path in sorted(paths):
            for step, tag, value in _scalars(path, remarks):
                if tag not in tags:
                    tags[tag] = len(tags)
                    check_width(name, len(tags))
                file.write(f"{step},{tags[tag]},{value!r}\n")
    if not tags:
        raise NotALogError(f"The TensorBoard files of {name} hold no scalars.")
    points = f"""SELECT step AS c0, tag AS label, value FROM read_csv({path_literal(Path(file.name))},
        auto_detect = false, header = false, columns = {{step: 'BIGINT', tag: 'INTEGER', value: 'DOUBLE'}})"""
    sql = spread(engine, name, points, ["c0"], [str(index) for index in tags.values()])
    return Table(name, sql, ("step", *tags), remarks=tuple(remarks))


def _scalars(path: Path, remarks: list[str]) -> Iterator[tuple[int, str, float]]:
    try:
        from google.protobuf.message import DecodeError  # type: ignore[import-untyped, unused-ignore]
        from tensorboard.compat.proto.event_pb2 import Event
    except ImportError:
        raise RewardlintError(f"Reading {path} needs TensorBoard: pip install tensorboard") from None
    for record in _records(path, remarks):
        try:
            event = Event.FromString(record)
        except DecodeError:
            raise RewardlintError(f"{path} is damaged: it holds a record that is not an event.") from None
        for entry in event.summary.value:
            value = entry.simple_value if entry.HasField("simple_value") else _from_tensor(entry)
            if value is not None and not entry.tag.endswith(WALL_CLOCK_SUFFIX):
                yield event.step, entry.tag, value


def _from_tensor(entry: Any) -> float | None:
    if not entry.HasField("tensor") or any(
        dimension.size != 1 for dimension in entry.tensor.tensor_shape.dim
    ):
        return None
    from tensorboard.util.tensor_util import make_ndarray

    array = make_ndarray(entry.tensor)
    return float(array.item()) if array.dtype.kind in "fiub" else None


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
