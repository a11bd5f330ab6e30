"""Show an exception with the user's frames, not ours."""

import os
import re
import sysconfig
import traceback
from functools import cache
from pathlib import Path

from rewardlint.evidence.base import Location

_OURS = str(Path(__file__).parent.parent)
_LIBRARIES = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


@cache
def is_users(file: str) -> bool:
    """Whether a file is neither ours nor an installed library's."""
    return not file.startswith((_OURS + os.sep, "<", *_LIBRARIES)) and not re.search(
        r"(site|dist)-packages|\.pyx$", file
    )


def user_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [
        f for f in frames if not f.filename.startswith((_OURS, "<frozen")) and "importlib" not in f.filename
    ]


def one_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def describe(error: BaseException) -> str:
    return "".join(
        traceback.format_list(user_frames(error)) + traceback.format_exception_only(error)
    ).rstrip()


def origin(error: BaseException) -> Location | None:
    """The innermost frame outside installed libraries, or failing that the innermost."""
    frames = user_frames(error)
    frames = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)] or frames
    return Location(file=frames[-1].filename, line=frames[-1].lineno or 1) if frames else None
