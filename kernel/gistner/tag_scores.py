"""What a tagger hands to a decoder, and what the decoder hands back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gistner.schemes import Scheme

Array = NDArray[Any]


class TagPath(NamedTuple):
    tags: Sequence[int]
    score: float


@dataclass(frozen=True)
class Allowed:
    """Boolean masks: `tags[sequence, position, tag]` and `transitions[previous, next]`."""

    tags: Array
    transitions: Array

    @classmethod
    def by_scheme(cls, scheme: Scheme, lengths: Array) -> Self:
        tags = np.ones((len(lengths), lengths.max(), len(scheme.tags)), dtype=bool)
        tags[:, 0] &= scheme.can_start
        tags[np.arange(len(lengths)), lengths - 1] &= scheme.can_end
        return cls(tags, scheme.can_follow)


class TagScores(ABC):
    """Log-domain scores for a batch of sequences, read one position at a time.

    A state has one row a hypothesis. Scores past a sequence's length mean nothing.
    """

    lengths: Array
    sentence_probability: Array | None = None
    """For taggers with a gate: the probability that each sequence holds any entity."""
    ruled_out: Array | None = None
    """True for the sequences that the gate rules out. They skip the decoder, and have no entities."""

    @abstractmethod
    def start(self) -> Any:
        """The state before the first position, with one row a sequence."""

    @abstractmethod
    def step(self, state: Any, position: int, previous: Array | None) -> tuple[Array, Any]:
        """Scores `[row, tag]` and the next state, given each row's previous tag (None at position 0)."""

    @abstractmethod
    def reorder(self, state: Any, rows: Array) -> Any:
        """A state made of the given rows, which may repeat."""

    def subset(self, rows: Array) -> TagScores:
        """The scores of these sequences alone."""
        return _Subset(self, rows)

    def tag_distributions(self, paths: Array, allowed: Allowed) -> tuple[Array, Array]:
        """Each tag's probability `[sequence, position, tag]`: marginal, and given the path's previous tag.

        Without a lattice there is no summing over paths, so both are the steps taken along `paths`.
        """
        state, columns = self.start(), []
        for position in range(paths.shape[1]):
            scores, state = self.step(state, position, paths[:, position - 1] if position else None)
            columns.append(scores)
        probabilities = _share(_weights(np.stack(columns, axis=1)))
        return probabilities, probabilities


class _Subset(TagScores):
    def __init__(self, scores: TagScores, rows: Array) -> None:
        self._scores, self._rows, self.lengths = scores, rows, scores.lengths[rows]

    def start(self) -> Any:
        return self._scores.reorder(self._scores.start(), self._rows)

    def step(self, state: Any, position: int, previous: Array | None) -> tuple[Array, Any]:
        return self._scores.step(state, position, previous)

    def reorder(self, state: Any, rows: Array) -> Any:
        return self._scores.reorder(state, rows)


@dataclass
class Lattice(TagScores):
    """Scores known in full: `emissions[sequence, position, tag]` and `transitions[previous, next]`.

    Start and end scores are part of the first and last emissions.
    """

    emissions: Array
    transitions: Array
    lengths: Array

    def start(self) -> Array:
        return np.arange(len(self.lengths))

    def step(self, state: Array, position: int, previous: Array | None) -> tuple[Array, Array]:
        scores = self.emissions[state, position]
        return (scores if previous is None else scores + self.transitions[previous]), state

    def reorder(self, state: Array, rows: Array) -> Array:
        return state[rows]

    def subset(self, rows: Array) -> Lattice:
        lengths = self.lengths[rows]
        return Lattice(self.emissions[rows, : lengths.max()], self.transitions, lengths)

    def tag_distributions(self, paths: Array, allowed: Allowed) -> tuple[Array, Array]:
        """Exact over the allowed paths, by the forward-backward algorithm."""
        emit = _weights(self.emissions) * allowed.tags
        move = np.exp(self.transitions.astype(np.float64) - self.transitions.max()) * allowed.transitions
        forward, backward = emit.copy(), np.ones_like(emit)
        for position in range(1, paths.shape[1]):
            forward[:, position] *= _share(forward[:, position - 1]) @ move
        for position in range(paths.shape[1] - 1, 0, -1):
            ahead = _share(emit[:, position] * backward[:, position]) @ move.T
            np.copyto(backward[:, position - 1], ahead, where=(position < self.lengths)[:, None])
        given_previous = emit * backward
        given_previous[:, 1:] *= move[paths[:, :-1]]
        return _share(forward * backward), _share(given_previous)


def _weights(scores: Array) -> Array:
    weights = scores.astype(np.float64)  # single precision cannot tell 1 - 1e-8 from 1
    weights -= weights.max(-1, keepdims=True)
    return np.exp(weights, out=weights)


def _share(weights: Array) -> Array:
    shares: Array = weights / (weights.sum(-1, keepdims=True) + 1e-300)
    return shares
