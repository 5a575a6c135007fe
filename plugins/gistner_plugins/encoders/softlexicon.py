"""SoftLexicon (Ma et al., 2020): each character also reads the dictionary words that cover it."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from gistner import Arrays, Document, Passage
from gistner_plugins.encoders.bilstm import UNKNOWN_ID, BilstmEncoder, BilstmOptions, spelt
from gistner_plugins.encoders.padding import padded
from gistner_plugins.language.matching import Matcher
from gistner_plugins.language.word_lists import read_dictionary, read_vectors

BEGIN, MIDDLE, END, SINGLE = SETS = range(4)
_MAX_SPELLING = 16  # characters of a word that its vector is derived from


class SoftLexiconOptions(BilstmOptions):
    character_width: int = Field(50, ge=1)
    lexicon: str = Field("jieba", description='"jieba", or a file with a word a line')
    word_width: int = Field(50, ge=1)
    word_vectors: str = Field("", description="A word2vec text file")


class SoftLexiconEncoder(BilstmEncoder):
    options: SoftLexiconOptions

    def fit(self, documents: Sequence[Document]) -> None:
        super().fit(documents)
        lexicon = dict.fromkeys(filter(None, map(spelt, read_dictionary(self.options.lexicon))), 0)
        matcher = Matcher(lexicon)
        counts: Counter[str] = Counter()
        for text in (text for document in documents for text in (document.title, document.body)):
            reached = 0
            for span, word in matcher.find_in_order(spelt(text)):
                counts[word] += span.end > reached  # a word inside a longer one is not counted
                reached = max(reached, span.end)
        self.write_asset("lexicon", lexicon | counts)
        embedded = {word for document in documents for _, word in matcher.find_all(spelt(document.title))}
        if self.options.word_vectors:
            embedded.update(self._word_vectors()[0])
        self.write_asset("words", sorted(embedded))

    def _word_vectors(self) -> tuple[list[str], Any]:
        return read_vectors(self.options.word_vectors, self._counts.__contains__)

    @cached_property
    def _counts(self) -> dict[str, int]:
        return dict(self.read_asset("lexicon"))

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._counts)

    @cached_property
    def _word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.read_asset("words"), start=1)}

    def new_module(self) -> Any:
        from gistner_plugins.encoders.softlexicon_module import SoftLexiconModule

        return SoftLexiconModule(self.options, len(self.character_ids) + 1, len(self._word_ids) + 1)

    def module(self, pretrained: bool) -> Any:
        module = super().module(pretrained)
        if pretrained and self.options.word_vectors:
            from gistner_plugins.encoders.pretrained import narrowed, start_rows

            words, vectors = self._word_vectors()
            rows = [self._word_ids[word] for word in words]
            start_rows(module.words.weight, rows, narrowed(vectors, self.options.word_width))
        return module

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        """`set_words` is `[passage, character, set, member]`, into the batch's own list of words."""
        inputs = super().featurise(passages)
        numbers = {"": 0}
        sets: dict[tuple[int, int, int], list[int]] = {}
        for row, passage in enumerate(passages):
            for (start, end), word in self._matcher.find_all(spelt(passage.text)):
                kinds = [SINGLE] if end - start == 1 else [BEGIN, *[MIDDLE] * (end - start - 2), END]
                for column, kind in enumerate(kinds, start):
                    sets.setdefault((row, column, kind), []).append(numbers.setdefault(word, len(numbers)))
        # No size may be 1, which an export from titles with few words would fix for good.
        words = [*numbers, ""]
        members = np.zeros(
            (*inputs["characters"].shape, len(SETS), max([2, *map(len, sets.values())])), np.int64
        )
        for place, found in sets.items():
            members[place][: len(found)] = found
        frequencies = np.array([self._counts.get(word, -1) + 1 for word in words], dtype=np.float32)[members]
        return inputs | {
            "word_ids": np.array([self._word_ids.get(word, UNKNOWN_ID) for word in words]),
            "word_characters": padded([[*self.spell(word[:_MAX_SPELLING]), -1, -1] for word in words], -1),
            "set_words": members,
            "set_weights": len(SETS) * frequencies / frequencies.sum((2, 3), keepdims=True).clip(min=1),
        }
