"""Which dictionary words start, end or pass through each token. Words are kept as 32-bit hashes."""

import math
from functools import reduce
from typing import Any

import numpy as np

from gistner import Array, RecipeError, position_texts
from gistner_plugins.encoders.conv_vocabulary import Vocabulary
from gistner_plugins.language.word_lists import dictionary_lines

LONGEST_WORD = 8
SLOTS = 3
_PARTS_OF_SPEECH = ("ns", "nt", "nz", "nrt", "nrfg", "nr", "n", "v", "i", "l", "j")
_FREQUENCY_BANDS = 3
_KINDS = (len(_PARTS_OF_SPEECH) + 1) * _FREQUENCY_BANDS
_LENGTHS = 4  # 2, 3, 4, and 5 or more
FEATURES = 1 + SLOTS * _LENGTHS * _KINDS


def read_lexicon(source: str, vocabulary: Vocabulary) -> Array:
    """Sorted (hash, kind) pairs, from "jieba" or a file of `word frequency part-of-speech` lines."""
    kinds = {}
    for place, line in dictionary_lines(source):
        match line.split():
            case [word, frequency, part] if frequency.isdecimal():
                identities = [vocabulary.identity(text) for text in position_texts(word)]
                if 2 <= len(identities) <= LONGEST_WORD:
                    kinds[reduce(_extend_hash, identities)] = _kind(part, int(frequency))
            case _:
                raise RecipeError(f"{place}: expected a word, its frequency and its part of speech")
    return np.array(sorted(kinds.items()), dtype=[("hash", "<u4"), ("kind", "u1")])


class Lexicon:
    def __init__(self, entries: Array) -> None:
        self._hashes = np.concatenate([entries["hash"], [2**32]], dtype=np.int64)
        self._kinds = entries["kind"].astype(np.int64)

    def features(self, identity: Array, piece: Array) -> Array:
        """`[token, slot]`: the longest word that starts at it, ends at it or holds it inside; 0 for none."""
        features = np.zeros((len(identity), SLOTS), dtype=np.int64)
        hashes = identity
        for last in range(1, min(LONGEST_WORD, len(identity))):
            hashes = _extend_hash(hashes[:-1], identity[last:])
            found = np.searchsorted(self._hashes, hashes)
            starts = np.flatnonzero((self._hashes[found] == hashes) & (piece[:-last] == piece[last:]))
            ids = 1 + (self._kinds[found[starts]] * _LENGTHS + min(last, _LENGTHS) - 1) * SLOTS
            features[starts, 0], features[starts + last, 1] = ids, ids + 1
            for inner in range(1, last):
                features[starts + inner, 2] = ids + 2
        return features


def _extend_hash(value: Any, identity: Any) -> Any:
    """Add one token to a word's hash, for ints or for arrays of them."""
    return (value * 1_000_003 + identity) & 0xFFFFFFFF


def _kind(part: str, frequency: int) -> int:
    index = _PARTS_OF_SPEECH.index(part) if part in _PARTS_OF_SPEECH else len(_PARTS_OF_SPEECH)
    return index * _FREQUENCY_BANDS + min(int(math.log10(max(frequency, 1))), _FREQUENCY_BANDS - 1)
