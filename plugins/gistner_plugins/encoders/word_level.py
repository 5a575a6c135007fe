"""Encoders that read the title word by word. Each distinct word of a batch is described only once."""

import json
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Literal

import numpy as np
from pydantic import Field

from gistner import Array, Arrays, Document, Encoder, Options, Passage, fold_case, position_texts
from gistner_plugins.encoders.padding import padded
from gistner_plugins.language.word_vectors import WordVectors

UNKNOWN_ID, PADDING_ID = 0, 1
LETTERS = 16
"""A longer word is spelt by its two ends."""
FEATURE_BUCKETS = 2**13
PAIR_BUCKETS = 2**15
_ATTENDED = 256
_repeats = re.compile(r"(.)\1\1+").sub


class WordOptions(Options):
    checkpoint: str = Field(
        "google-bert/bert-base-uncased", description="Its embeddings are the word vectors"
    )
    vectors: str = Field("", description="A word2vec or GloVe text file, in place of the checkpoint")
    vector_width: int = Field(100, ge=1, description="Wider vectors are reduced to this")
    word_width: int = Field(32, ge=2, description="Of what is learnt for each word and hand-made feature")
    hand_features: bool = Field(False, description="A word's shape, prefixes and suffixes")
    dropout: float = Field(0.5, ge=0, lt=1)
    word_dropout: float = Field(0.1, ge=0, lt=1, description="Share of words read as unknown in training")


class FeatureOptions(WordOptions):
    reach: int = Field(2, ge=0, description="Words on each side")


class WordLstmOptions(WordOptions):
    characters: Literal["none", "cnn", "lstm"] = "none"
    character_width: int = Field(25, ge=2)
    hidden_width: int = Field(100, ge=1, description="Of each direction")
    layers: int = Field(1, ge=1)
    attention: bool = False


def hand_features(word: str) -> list[str]:
    shape = "".join(
        "X" if c.isupper() else "x" if c.islower() else "9" if c.isdigit() else c for c in word[:30]
    )
    word = word.lower()
    ends = [*(f"start {word[:n]}" for n in (2, 3)), *(f"end {word[-n:]}" for n in (1, 2, 3, 4))]
    return ["shape " + _repeats(r"\1\1", shape), *ends]


def _bare(position: str) -> str:
    return unicodedata.normalize("NFKC", position.lstrip())


class WordEncoder(Encoder):
    options: WordOptions

    def fit(self, documents: Sequence[Document]) -> None:
        from gistner_plugins.encoders.pretrained import word_vectors

        options, assets = self.options, self.context.assets
        word_vectors(options.vectors, options.vector_width, self.context, options.checkpoint).save(assets)
        words = [_bare(position) for document in documents for position in position_texts(document.title)]
        # What is seen once is left unknown, so that the unknown is learnt too.
        counts = {"words": Counter(map(str.lower, words)), "letters": Counter(chain.from_iterable(words))}
        known = {kind: sorted(item for item, n in found.items() if n > 1) for kind, found in counts.items()}
        (assets / "known.json").write_text(json.dumps(known, ensure_ascii=False), encoding="utf-8")

    @cached_property
    def ids(self) -> dict[str, dict[str, int]]:
        known = json.loads((self.context.assets / "known.json").read_bytes())
        return {
            kind: {item: n for n, item in enumerate(items, PADDING_ID + 1)} for kind, items in known.items()
        }

    @cached_property
    def vectors(self) -> WordVectors:
        return WordVectors.load(self.context.assets)

    @property
    def sizes(self) -> dict[str, int]:
        """The rows of each embedding table, and the width of a word's vector."""
        rows = {kind: len(ids) + PADDING_ID + 1 for kind, ids in self.ids.items()}
        return rows | {"vector": self.vectors.table.shape[1] + 1}

    @cached_property
    def _describe(self) -> Callable[[str], tuple[bytes, bytes]]:
        """A position's vector and its ids, as bytes, which join faster than arrays do."""
        vectors, words, letters = self.vectors, self.ids["words"], self.ids["letters"]
        scale = 1 / max(1e-6, float(vectors.table[:5000].std(dtype=np.float32)))

        @lru_cache(maxsize=50_000)
        def describe(position: str) -> tuple[bytes, bytes]:
            word = _bare(position)
            rows = vectors.rows(word[:100])
            vector = np.empty(vectors.table.shape[1] + 1, dtype=np.float32)
            vector[:-1] = vectors.table[rows].sum(0, dtype=np.float32) * (scale / max(1, len(rows)) ** 0.5)
            vector[-1] = not position[0].isspace()  # tells Ni-Fe from Ni - Fe
            ends = word if len(word) <= LETTERS else word[: LETTERS // 2] + word[-LETTERS // 2 :]
            ids = [words.get(word.lower(), UNKNOWN_ID), len(ends)]
            ids += [letters.get(letter, UNKNOWN_ID) for letter in ends] + [PADDING_ID] * (LETTERS - len(ends))
            if self.options.hand_features:
                ids += [zlib.crc32(feature.encode()) % FEATURE_BUCKETS for feature in hand_features(word)]
            return vector.tobytes(), np.array(ids, dtype=np.int64).tobytes()

        return describe

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        # Patent titles often come in capitals, which then say nothing about any word.
        texts = (fold_case(p.text) if p.text.isupper() else p.text for p in passages)
        titles = [position_texts(f" {text}") for text in texts]
        # A spare first row keeps the exporter from fixing a size of 1.
        row_of = {word: row for row, word in enumerate(dict.fromkeys(chain(["."], *titles)))}
        vectors, packed = zip(*map(self._describe, row_of), strict=True)
        ids = _rows(packed, np.int64)
        inputs = {
            "word_rows": padded([list(map(row_of.__getitem__, title)) for title in titles]),
            "word_vectors": _rows(vectors, np.float32),
            "word_ids": ids[:, 0].copy(),
            "letter_counts": ids[:, 1].copy(),
            "letters": ids[:, 2 : 2 + LETTERS].copy(),
        }
        return inputs | ({"features": ids[:, 2 + LETTERS :].copy()} if self.options.hand_features else {})


def _rows(packed: Sequence[bytes], dtype: type) -> Array:
    return np.frombuffer(bytearray().join(packed), dtype=dtype).reshape(len(packed), -1)


class FeatureEncoder(WordEncoder):
    options: FeatureOptions

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        inputs = super().featurise(passages)
        words = inputs["word_ids"][inputs["word_rows"]]
        before = np.pad(words[:, :-1], ((0, 0), (1, 0)), constant_values=PADDING_ID)
        return inputs | {"pairs": (before * 1_000_003 + words) % PAIR_BUCKETS}

    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.word_modules import FeatureModule

        return FeatureModule(self.options, self.sizes)


class WordLstmEncoder(WordEncoder):
    options: WordLstmOptions

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        inputs = super().featurise(passages)
        if self.options.attention:
            # A very long title attends to an even sample of itself, so that memory grows in proportion.
            lengths = [len(passage.offsets) for passage in passages]
            inputs["attended"] = padded([range(0, n, -(-n // _ATTENDED)) for n in lengths], fill=-1)
        return inputs

    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.word_modules import WordLstmModule

        return WordLstmModule(self.options, self.sizes)
