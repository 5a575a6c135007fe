import numpy as np

from gistner import Allowed, Array, Decoder, TagPath, TagScores
from gistner_plugins.decoders.masks import viable_tags


class Greedy(Decoder):
    """At each step, the best tag from which an allowed path can still be finished."""

    def decode(self, scores: TagScores, allowed: Allowed) -> list[list[TagPath]]:
        lengths = scores.lengths
        viable = viable_tags(allowed, lengths)
        paths: Array = np.zeros(viable.shape[:2], dtype=np.int64)
        totals = np.zeros(len(lengths))
        state, previous = scores.start(), None
        for position in range(viable.shape[1]):
            step, state = scores.step(state, position, previous)
            open_tags = viable[:, position] & (True if previous is None else allowed.transitions[previous])
            step = np.where(open_tags, step, -np.inf)
            paths[:, position] = previous = step.argmax(axis=1)
            totals += np.where(position < lengths, step.max(axis=1), 0)
        rows = zip(paths.tolist(), lengths.tolist(), totals.tolist(), strict=True)
        return [[TagPath(tags[:length], total)] for tags, length, total in rows]
