"""An entity's score: the probability of its whole span and label, and the map that calibrates it."""

import math

import numpy as np
from pydantic import Field

from gistner.schemes import Scheme
from gistner.stages import Options
from gistner.tag_scores import Array

_SUREST = 1e-10  # nearer to 0 or 1, the log-odds would be rounding noise, which differs between batches


def log_odds(probability: float) -> float:
    probability = min(max(probability, _SUREST), 1 - _SUREST)
    return math.log(probability / (1 - probability))


class Calibration(Options):
    """A rising line on the log-odds of a span's raw probability. The default changes nothing."""

    slope: float = Field(default=1.0, gt=0, le=10)
    intercept: float = Field(default=0.0, ge=-100, le=100)

    def __call__(self, probability: float) -> float:
        return round(1 / (1 + math.exp(-self.slope * log_odds(probability) - self.intercept)), 6)


def scored_spans(
    scheme: Scheme, paths: Array, lengths: Array, marginal: Array, given_previous: Array
) -> list[list[tuple[int, int, str, float]]]:
    """Each path's chunks, with the probability that one opens there, goes on as it does, and then ends."""
    on_path = (*np.indices(paths.shape, sparse=True), paths)
    opening, continuing = marginal[on_path].tolist(), given_previous[on_path].tolist()
    # Only BIO has no closing tag, so that a span with the very same tags can still be a longer one.
    open_ended = scheme.continues[scheme.can_end].any()
    found = []
    for row, (path, length) in enumerate(zip(paths.tolist(), lengths.tolist(), strict=True)):
        spans = []
        for first, stop, label in scheme.decode(path[:length]):
            probability = math.prod(continuing[row][first + 1 : stop], start=opening[row][first])
            if open_ended and stop < length:
                probability *= float(given_previous[row, stop] @ ~scheme.continues[path[stop - 1]])
            spans.append((first, stop, label, probability))
        found.append(spans)
    return found
