"""The bulky things that the page carries inside itself, within a limit on its size."""

import gzip
import io
from base64 import b64encode
from collections.abc import Sequence

from rewardlint.evidence.conduct import Frame

# The page stays under 8 MB: 4.8 for plotly.js, 1.2 for chart data, 0.7 for text and tables, and this.
CARGO_BYTES = 1_200_000
# CSV files of figures shrink by less than this, so one that is larger is not worth packing.
BEST_COMPRESSION = 10
FRAME_PIXELS = (240, 180)


class Cargo:
    """First come, first carried."""

    def __init__(self) -> None:
        self.room = CARGO_BYTES
        self.needs_plotly = False

    def frames(self, frames: Sequence[Frame]) -> list[tuple[int, str]]:
        """Steps, and addresses of thumbnails: all of the strip, or none."""
        loaded = self.load([thumbnail(frame.png) for frame in frames])
        return [(f.step, f"data:image/webp;base64,{each}") for f, each in zip(frames, loaded, strict=False)]

    def table(self, text: str) -> str:
        """The text gzipped and in base 64, or nothing if there is no room."""
        if len(text) > self.room * BEST_COMPRESSION:
            return ""
        return "".join(self.load([gzip.compress(text.encode(), compresslevel=1, mtime=0)]))

    def load(self, items: Sequence[bytes]) -> list[str]:
        encoded = [b64encode(item).decode() for item in items]
        size = sum(map(len, encoded))
        if size > self.room:
            return []
        self.room -= size
        return encoded


def thumbnail(picture: bytes) -> bytes:
    from PIL import Image

    small = io.BytesIO()
    with Image.open(io.BytesIO(picture)) as image:
        image.thumbnail(FRAME_PIXELS)
        image.save(small, "WEBP", method=0)
    return small.getvalue()
