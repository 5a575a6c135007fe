"""Word Mover's Distance (Kusner et al., 2015), solved exactly."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
from pydantic import Field

from gistner import Array, Document, needs_extra
from gistner_plugins.language.word_vectors import WordVectors
from gistner_plugins.language.words import content_words
from gistner_plugins.selectors.in_order import SentenceOptions
from gistner_plugins.selectors.similarity import SimilaritySelector

_MAX_WORDS = 128  # of a title or a sentence; optimal transport takes cubic time


class WmdOptions(SentenceOptions):
    vectors: str = Field("", description="A word2vec text file; by default the encoder's embeddings")
    width: int = Field(300, ge=1, description="Wider vectors are reduced to this")


class WmdSelector(SimilaritySelector):
    options: WmdOptions

    def fit(self, documents: Sequence[Document]) -> None:
        self._derived().save(self.context.assets)

    def swap_in(self) -> None:
        self._vectors = self._derived()

    def _derived(self) -> WordVectors:
        with needs_extra("train"):
            from gistner_plugins.encoders.pretrained import word_vectors
        return word_vectors(self.options.vectors, self.options.width, self.context)

    @cached_property
    def _vectors(self) -> WordVectors:
        return WordVectors.load(self.context.assets)

    @cached_property
    def _unit_vector(self) -> Callable[[str], Array | None]:
        @lru_cache(maxsize=20_000)
        def unit_vector(word: str) -> Array | None:
            total = self._vectors.table[self._vectors.rows(word)].sum(0, dtype=np.float64)
            return total / length if (length := np.linalg.norm(total)) else None

        return unit_vector

    def similarities(self, title: str, sentences: Sequence[str]) -> list[float]:
        source = self._bag(title)
        return [
            -_distance(*source, *target) if source and target else -math.inf
            for target in map(self._bag, sentences)
        ]

    def _bag(self, text: str) -> tuple[Array, Array] | None:
        """The share and the vector of each distinct word that has a vector."""
        counts = Counter(content_words(text)[:_MAX_WORDS])
        known = {word: vector for word in counts if (vector := self._unit_vector(word)) is not None}
        weights = np.array([counts[word] for word in known])
        return (weights / weights.sum(), np.array(list(known.values()))) if known else None


def _distance(shares: Array, vectors: Array, other_shares: Array, other_vectors: Array) -> float:
    from ot import emd2

    costs = np.sqrt((2 - 2 * vectors @ other_vectors.T).clip(min=0))
    return float(emd2(shares, other_shares, costs, check_marginals=False))
