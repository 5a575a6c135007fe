"""The featuriser of a Hugging Face token classifier, which sees the sub-words that it was trained on.

Its tokenizer splits the whole title, so one sub-word may cover several positions.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from gistner import Array, Arrays, Passage, position_offsets
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions
from gistner_plugins.language.recasing import Recaser


class TokenClassifierOptions(TransformerOptions):
    restore_case: bool = Field(False, description="Take an English title's letter case from the gist")


class TokenClassifierEncoder(TransformerEncoder):
    options: TokenClassifierOptions

    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.token_classifier_module import TokenClassifierModule

        return TokenClassifierModule(self.options, self.context.assets, pretrained)

    @cached_property
    def tokenizer(self) -> Any:
        tokenizer = self.open_tokenizer()
        tokenizer.encode_special_tokens = True  # [SEP] in a title is text
        return tokenizer

    @cached_property
    def recaser(self) -> Recaser:
        return Recaser(self.text_subwords)

    def text_subwords(self, text: str) -> list[int]:
        ids: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    @cached_property
    def subwords(self) -> Callable[[str], list[int]]:
        return lambda numeral: [int(numeral)]

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        if self.options.restore_case:
            passages = [
                replace(p, text=self.recaser.restore(p.text, [piece.text for piece in p.gist]), gist=())
                for p in passages
            ]
        # The base class lays out rows and windows. It is given each sub-word as a position, spelt as its id.
        spelt = []
        firsts = np.zeros((len(passages), max(len(passage.offsets) for passage in passages)), dtype=np.int64)
        tied = np.zeros(firsts.shape, dtype=bool)
        for row, passage in enumerate(passages):
            ids, own = self._split(passage)
            firsts[row, : len(own)], tied[row, 1 : len(own)] = own, own[1:] == own[:-1]
            numerals = " ".join(map(str, ids))
            spelt.append(replace(passage, text=numerals, offsets=position_offsets(numerals)))
        inputs = super().featurise(spelt)
        return inputs | {"positions": np.take_along_axis(inputs["positions"], firsts, axis=1), "tied": tied}

    def _split(self, passage: Passage) -> tuple[Array, Array]:
        """The title's sub-words, and the index of the one that each position is read from."""
        text = passage.text
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        subword_starts, subword_ends = np.array([*encoding.offsets, (len(text), len(text))]).T
        starts, ends = np.array(passage.offsets).T
        firsts: Array = np.asarray(np.searchsorted(subword_ends[:-1], starts, side="right"))

        # Vowel signs divide a Hindi or Tamil word into positions, but it is read from its start.
        within = np.array([start > 0 and _is_one_word(text[start - 1 : start + 1]) for start in starts])
        dropped = (subword_starts[firsts] >= ends) & ~within  # by the normaliser; it still needs a state
        ids = np.insert(np.array(encoding.ids, dtype=np.int64), firsts[dropped], self.layout.unknown)
        firsts += np.cumsum(dropped) - dropped
        return ids, np.maximum.accumulate(np.where(within, 0, firsts))


def _is_one_word(pair: str) -> bool:
    """Whether two characters are letters and marks of a script that puts spaces between its words."""
    spaced = all("\u0590" <= character < "\u0e00" for character in pair)  # from Hebrew to Sinhala
    return spaced and all(unicodedata.category(character)[0] in "LM" for character in pair)
