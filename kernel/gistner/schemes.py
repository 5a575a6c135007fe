"""Tag schemes: labelled runs of positions to tag ids and back, and which tags may follow which."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

SchemeName = Literal["BIO", "BIOES", "BMES", "BILOU"]
OUTSIDE = 0

# The prefixes of an entity's first, inner and last positions, and of a one-position entity.
_PREFIXES = {"BIO": "BIIB", "BIOES": "BIES", "BMES": "BMES", "BILOU": "BILU"}


class Chunk(NamedTuple):
    """A labelled run of positions, with the end exclusive."""

    start: int
    end: int
    label: str


class Scheme:
    def __init__(self, name: SchemeName, labels: Sequence[str]) -> None:
        self.name = name
        self.labels = tuple(labels)
        prefixes = _PREFIXES[name]
        self.tags = ("O", *(f"{prefix}-{label}" for label in labels for prefix in dict.fromkeys(prefixes)))
        self._ids = {label: [self.tags.index(f"{prefix}-{label}") for prefix in prefixes] for label in labels}

        self.can_start = np.zeros(len(self.tags), dtype=bool)
        self.can_end = np.zeros(len(self.tags), dtype=bool)
        self.can_start[OUTSIDE] = self.can_end[OUTSIDE] = True
        self.continues = np.zeros((len(self.tags), len(self.tags)), dtype=bool)
        """`[previous, next]`: both lie in one entity."""
        for first, inner, last, single in self._ids.values():
            self.can_start[[first, single]] = self.can_end[[last, single]] = True
            self.continues[np.ix_([first, inner], [inner, last])] = True
        self.can_follow = self.continues | np.outer(self.can_end, self.can_start)

    def encode(self, chunks: Iterable[Chunk], length: int) -> list[int]:
        """The chunks must not overlap."""
        tags = [OUTSIDE] * length
        for start, end, label in chunks:
            first, inner, last, single = self._ids[label]
            tags[start:end] = [single] if end - start == 1 else [first, *[inner] * (end - start - 2), last]
        return tags

    def decode(self, tags: Sequence[int]) -> list[Chunk]:
        """Strict: in an illegal path, only the well-formed runs count."""
        chunks = []
        start = None
        for position, tag in enumerate(tags):
            if tag == OUTSIDE:
                continue
            if self.can_start[tag]:
                start = position
            end = position + 1
            if end == len(tags) or not self.continues[tag, tags[end]]:
                if start is not None and self.can_end[tag]:
                    chunks.append(Chunk(start, end, self.tags[tag][2:]))
                start = None
        return chunks
