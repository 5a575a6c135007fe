from collections.abc import Sequence

import numpy as np

from gistner import Array


def padded(rows: Sequence[Sequence[int]], fill: int = 0) -> Array:
    """At least one column wide, since a graph cannot pool over nothing."""
    array: Array = np.full((len(rows), max(1, *map(len, rows))), fill, dtype=np.int64)
    for target, row in zip(array, rows, strict=True):
        target[: len(row)] = row
    return array
