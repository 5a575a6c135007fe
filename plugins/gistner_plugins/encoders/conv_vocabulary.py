"""How the conv encoder reads one token. Saved models depend on every detail here."""

import re
import struct
import unicodedata
import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from gistner import Array

EDGE = ""
EDGE_ID, UNKNOWN_ID = 0, 1
AFFIX_BUCKETS = 2048
SHAPES = 14

_digit = re.compile(r"\d")


class Vocabulary:
    """`variants` maps traditional characters to simplified ones; `bigrams` holds sorted pair keys."""

    def __init__(self, tokens: Sequence[str], variants: Mapping[str, str], bigrams: Array) -> None:
        self.tokens = tokens
        self.variants = variants
        self.bigrams = bigrams
        self.ids = {token: index for index, token in enumerate(tokens, start=2)}
        self.size = len(tokens) + 2
        self._searchable = np.concatenate([bigrams, [np.iinfo(np.int64).max]], dtype=np.int64)

    def fold(self, text: str) -> str:
        """One spelling for all widths, cases and character variants."""
        folded = unicodedata.normalize("NFKC", text.lstrip()).lower()
        return self.variants.get(folded, folded)

    def entry(self, text: str) -> str:
        return _digit.sub("0", self.fold(text))

    def identity(self, text: str) -> int:
        return zlib.crc32(self.fold(text).encode())

    def describe(self, text: str) -> bytes:
        """Five int64s: token id, affix id, shape, a hash of the token, and whether it is a word."""
        if text == EDGE:
            return bytes(40)
        entry = self.entry(text)
        is_word = len(entry) > 1 and entry[0].isalnum()
        affix = 1 + zlib.crc32(entry[-3:].encode()) % (AFFIX_BUCKETS - 1) if is_word else 0
        shape = 2 * _shape(text.lstrip()) + text[0].isspace()
        return struct.pack("=5q", self.ids.get(entry, UNKNOWN_ID), affix, shape, self.identity(text), is_word)

    def pair_keys(self, first: Array, second: Array) -> Array:
        keys: Array = first * self.size + second
        return keys

    def bigram_ids(self, first: Array, second: Array) -> Array:
        """0 for a pair that is not in the vocabulary."""
        keys = self.pair_keys(first, second)
        found = np.searchsorted(self._searchable, keys)
        ids: Array = (found + 1) * (self._searchable[found] == keys)
        return ids


def _shape(word: str) -> int:
    tests = (str.isdigit, str.islower, str.istitle, str.isupper, str.isalpha, str.isalnum)
    return next((shape for shape, test in enumerate(tests) if test(word)), len(tests))
