"""The bulky things that the page carries inside itself, within a limit on its size."""

import gzip
import io
from base64 import b64encode
from collections.abc import Sequence

from rewardlint.evidence.conduct import Frame

# The page stays under 2 MB. Downloads come last, and get what is left of this; only scripts follow them.
PAGE_BYTES = 1_900_000
FRAME_BYTES = 400_000
# CSV files of figures shrink by less than this, so one that is larger is not worth packing.
BEST_COMPRESSION = 10
FRAME_PIXELS = (240, 180)


class Cargo:
    """First come, first carried."""

    def __init__(self) -> None:
        # Of the page so far.
        self.bytes_written = 0
        self._room_for_frames = FRAME_BYTES

    def frames(self, frames: Sequence[Frame]) -> list[tuple[int, str]]:
        """Steps, and addresses of thumbnails: all of the strip, or none."""
        strip = [(each.step, f"data:image/webp;base64,{as_text(thumbnail(each.png))}") for each in frames]
        size = sum(len(address) for _, address in strip)
        if size > self._room_for_frames:
            return []
        self._room_for_frames -= size
        return strip

    def table(self, text: str) -> str:
        """The text gzipped and in base 64, or nothing if there is no room."""
        room = PAGE_BYTES - self.bytes_written
        if len(text) > room * BEST_COMPRESSION:
            return ""
        packed = as_text(gzip.compress(text.encode(), compresslevel=1, mtime=0))
        return packed if len(packed) <= room else ""


def as_text(content: bytes) -> str:
    return b64encode(content).decode()


def thumbnail(picture: bytes) -> bytes:
    from PIL import Image

    small = io.BytesIO()
    with Image.open(io.BytesIO(picture)) as image:
        image.thumbnail(FRAME_PIXELS)
        image.save(small, "WEBP", method=0)
    return small.getvalue()
