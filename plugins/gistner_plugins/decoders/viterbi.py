import numpy as np

from gistner import Allowed, Decoder, Lattice, TagPath, TagScores


class Viterbi(Decoder):
    """The best path among those that the masks allow."""

    needs_lattice = True

    def decode(self, scores: TagScores, allowed: Allowed) -> list[list[TagPath]]:
        assert isinstance(scores, Lattice)
        lengths = scores.lengths
        transitions = np.where(allowed.transitions, scores.transitions, -np.inf).astype(np.float64)
        # [position, tag, sequence]: with the batch last, NumPy's inner loops are long.
        best = (
            np.where(allowed.tags, scores.emissions, -np.inf).transpose(1, 2, 0).astype(np.float64, order="C")
        )
        for position in range(1, len(best)):
            best[position] += (best[position - 1][:, None] + transitions[:, :, None]).max(axis=0)

        paths = np.zeros((len(best) + 1, len(lengths)), dtype=np.int64)
        for position in reversed(range(len(best))):
            onward = np.where(position + 1 < lengths, transitions[:, paths[position + 1]], 0)
            paths[position] = (best[position] + onward).argmax(axis=0)
        totals = best[lengths - 1, :, np.arange(len(lengths))].max(axis=1)
        rows = zip(paths.T.tolist(), lengths.tolist(), totals.tolist(), strict=True)
        return [[TagPath(tags[:length], total)] for tags, length, total in rows]
