"""A word's vector is the mean of some rows of a table: its own, its characters' or its sub-words'."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from gistner import Array, position_texts
from gistner_plugins.language.subwords import subword_splitter


class WordVectors:
    """The rows belong either to `words` or to a tokenizer's sub-words."""

    def __init__(
        self, table: Array, words: Sequence[str] = (), tokenizer: Any = None, unknown: int = 0
    ) -> None:
        self.table = table
        self._words, self._tokenizer, self._unknown = list(words), tokenizer, unknown
        self._row = {word.lower(): row for row, word in reversed(list(enumerate(words)))}
        self._subwords = subword_splitter(tokenizer, unknown) if tokenizer else None

    def rows(self, word: str) -> list[int]:
        """Empty for a word of which nothing is known."""
        if self._subwords:
            ids = (row for text in position_texts(f" {word}") for row in self._subwords(text))
            return [row for row in ids if row != self._unknown]
        word = word.lower()
        parts = [word] if word in self._row else map(str.strip, position_texts(word))
        return [self._row[part] for part in parts if part in self._row]

    def save(self, assets: Path) -> None:
        np.save(assets / "vectors.npy", self.table.astype(np.float16))
        index = {"words": self._words, "unknown": self._unknown}
        (assets / "vectors.json").write_text(json.dumps(index, ensure_ascii=False), encoding="utf-8")
        if self._tokenizer:
            self._tokenizer.save(str(assets / "tokenizer.json"), pretty=False)

    @classmethod
    def load(cls, assets: Path) -> Self:
        from tokenizers import Tokenizer

        index = json.loads((assets / "vectors.json").read_bytes())
        tokenizer = None if index["words"] else Tokenizer.from_file(str(assets / "tokenizer.json"))
        return cls(np.load(assets / "vectors.npy"), tokenizer=tokenizer, **index)
