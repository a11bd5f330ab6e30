"""The types that all evidence is built from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


class Record(BaseModel):
    """Immutable data that is saved as JSON. NaN and infinity are written as null."""

    model_config = ConfigDict(frozen=True, populate_by_name=True, defer_build=True)


class Location(Record):
    """A line of the user's source."""

    file: str
    line: int


class Related(Location):
    """A line that a term depends on."""

    # What stands there, such as "the weight `self.width`".
    label: str
    excerpt: str | None = None
