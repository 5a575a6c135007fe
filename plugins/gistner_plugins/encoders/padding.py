from collections.abc import Sequence
from typing import Any

import numpy as np

from gistner import Array


def padded(rows: Sequence[Sequence[Any]], fill: int = 0, dtype: type = np.int64) -> Array:
    """At least one column wide, since a graph cannot pool over nothing."""
    array: Array = np.full((len(rows), max(1, *map(len, rows))), fill, dtype=dtype)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return array
