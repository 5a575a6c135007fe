"""TSNER's gist fusion: each position attends to the document's keywords before the CRF."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from gistner import Arrays, Document, Passage
from gistner_plugins.encoders.padding import padded
from gistner_plugins.language.word_vectors import WordVectors
from gistner_plugins.taggers.lattice import CrfTagger, TaggerOptions

_MAX_ROWS = 8  # sub-words of one keyword


class KeywordCrfOptions(TaggerOptions):
    vectors: str = Field("", description="A word2vec text file; by default the encoder's embeddings")
    keyword_width: int = Field(50, ge=1)
    attention_width: int = Field(150, ge=1)


class KeywordCrfTagger(CrfTagger):
    options: KeywordCrfOptions

    def fit(self, documents: Sequence[Document]) -> None:
        from gistner_plugins.encoders.pretrained import word_vectors

        word_vectors(self.options.vectors, self.options.keyword_width, self.context).save(self.context.assets)

    @cached_property
    def _vectors(self) -> WordVectors:
        return WordVectors.load(self.context.assets)

    def module(self, width: int) -> Any:
        from gistner_plugins.taggers.keyword_crf_module import KeywordCrfModule

        return KeywordCrfModule(width, len(self.context.scheme.tags), self.options, self._vectors.table)

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        """`[passage, keyword, row]` into the table, with -1 for nothing."""
        known = [
            [rows[:_MAX_ROWS] for word in p.keywords if (rows := self._vectors.rows(word))] for p in passages
        ]
        count = max(2, *map(len, known))  # the export would fix a size of 1 for good
        flat = padded(
            [[*rows, -1, -1] for words in known for rows in (*words, *[[]] * (count - len(words)))], -1
        )
        return {"keyword_rows": np.reshape(flat, (len(passages), count, -1))}
