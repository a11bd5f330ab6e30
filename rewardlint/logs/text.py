"""Text files, compressed or not and in whatever encoding, as the plain UTF-8 that the readers take."""

import codecs
import gzip
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from rewardlint.evidence.errors import RewardlintError
from rewardlint.logs.table import MAX_LINE_BYTES, Engine, NotALogError

HEAD_LINES = 200
CUT_OFF = "The last line of {} is cut off, as by a killed job, and was dropped."


@dataclass(frozen=True)
class Text:
    # What the user calls it, and where it lies as UTF-8.
    name: str
    path: Path

    def head(self) -> list[str]:
        """The first lines. One that is over the limit on length is cut there."""
        with self.path.open(encoding="utf-8-sig") as file:
            lines = [line for _ in range(HEAD_LINES) if (line := file.readline(MAX_LINE_BYTES))]
        if not any(line.strip() for line in lines):
            raise NotALogError(f"{self.name} is empty.")
        return lines

    def tail(self) -> list[str]:
        """The last lines. The very last is what follows the last line break."""
        with self.path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - MAX_LINE_BYTES, 0))
            lines = (file.read() + b" ").splitlines()[-HEAD_LINES:]
        return [line.decode(errors="replace").strip(" ") for line in lines]


def open_text(engine: Engine, path: Path, encoding: str) -> Text:
    try:
        is_utf8 = codecs.lookup(encoding).name.startswith("utf-8")
    except LookupError:
        raise RewardlintError(f"--encoding: Python knows no encoding called {encoding!r}.") from None
    compressed = path.suffix.lower() == ".gz"
    if is_utf8 and not compressed:
        return Text(str(path), path)
    copy = engine.new_file()
    with (
        (gzip.open if compressed else open)(path, "rt", encoding=encoding) as source,
        copy.open("w", encoding="utf-8") as target,
    ):
        shutil.copyfileobj(source, target)
    return Text(str(path), copy)
