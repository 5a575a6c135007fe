"""An entity's score: the probability of its whole span and label."""

import math

import numpy as np

from gistner.schemes import Scheme
from gistner.tag_scores import Array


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
