"""The conv encoder's featuriser.

A batch is one flat list of tokens with no padding: an edge token, every title, then every piece of
gist. Each convolution, and the title-to-gist alignment, is an array of rows to gather; row 0 is the edge.
"""

import json
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from gistner import Array, Arrays, Document, Encoder, Options, Passage, position_texts
from gistner_plugins.encoders.conv_lexicon import Lexicon, read_lexicon
from gistner_plugins.encoders.conv_vocabulary import EDGE, Vocabulary

ALIGNED_OCCURRENCES = 3


class ConvOptions(Options):
    width: int = Field(128, ge=4)
    shared_dilations: tuple[PositiveInt, ...] = Field((1, 2), min_length=1, description="Over title and gist")
    title_dilations: tuple[PositiveInt, ...] = Field(
        (1, 2, 1), min_length=1, description="Then over the title"
    )
    pool_gist: bool = Field(False, description="Give every title token a summary of the whole gist")
    bigram_width: int = Field(48, ge=1)
    max_tokens: int = Field(30_000, ge=1)
    max_bigrams: int = Field(100_000, ge=0)
    embeddings_from: str = Field("", description="A Hugging Face model whose token embeddings start ours")
    lexicon: str = Field("", description='"jieba", or a dictionary file in its format')
    dropout: float = Field(0.2, ge=0, lt=1)
    token_dropout: float = Field(0.05, ge=0, lt=1, description="Share of tokens read as unknown in training")
    bigram_dropout: float = Field(0.3, ge=0, lt=1)


class ConvEncoder(Encoder):
    options: ConvOptions

    def fit(self, documents: Sequence[Document]) -> None:
        from gistner_plugins.encoders.conv_fitting import fit_vocabulary

        vocabulary = fit_vocabulary(documents, self.options)
        saved = json.dumps({"tokens": vocabulary.tokens, "variants": vocabulary.variants}, ensure_ascii=False)
        (self.context.assets / "vocabulary.json").write_text(saved, encoding="utf-8")
        np.save(self.context.assets / "bigrams.npy", vocabulary.bigrams)
        if self.options.lexicon:
            np.save(self.context.assets / "lexicon.npy", read_lexicon(self.options.lexicon, vocabulary))

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(np.load(self.context.assets / "lexicon.npy"))

    @cached_property
    def vocabulary(self) -> Vocabulary:
        saved = json.loads((self.context.assets / "vocabulary.json").read_bytes())
        return Vocabulary(saved["tokens"], saved["variants"], np.load(self.context.assets / "bigrams.npy"))

    @cached_property
    def _describe(self) -> Callable[[str], bytes]:
        return lru_cache(maxsize=50_000)(self.vocabulary.describe)

    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.conv_fitting import start_embeddings
        from gistner_plugins.encoders.conv_module import ConvModule

        module = ConvModule(self.options, self.vocabulary)
        if pretrained and self.options.embeddings_from:
            start_embeddings(module.tokens.weight, self.vocabulary, self.options.embeddings_from)
        return module

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        pieces = [position_texts(passage.text.lstrip()) for passage in passages]
        pieces += [position_texts(piece.text) for passage in passages for piece in passage.gist]
        described = b"".join(map(self._describe, chain([EDGE], *pieces)))
        token, affix, shape, identity, is_word = np.frombuffer(described, dtype=np.int64).reshape(-1, 5).T

        sizes = np.array([1, *map(len, pieces)])
        piece = np.repeat(np.arange(len(sizes)), sizes)
        titles = slice(1, len(passages) + 1)
        title_count = 1 + sizes[titles].sum()
        owners = np.arange(len(passages))
        owner = np.concatenate([[0], owners, np.repeat(owners, [len(p.gist) for p in passages])])[piece]

        index = np.arange(len(piece))
        previous, _, following = _taps(piece, index, 1).T
        # A character aligns through the pair that it forms with a neighbour; a word also aligns alone.
        ahead = np.where(is_word, identity, (identity * 1_000_003 + identity[following]) * (following > 0))
        behind = (identity[previous] * 1_000_003 + identity) * (previous > 0)
        aligned = np.stack([_aligned(keys, owner, title_count) for keys in (ahead, behind)], axis=1)

        # From the last layer back, keep only the rows that the next layer reads. Titles stay in front.
        inputs: Arrays = {}
        if self.options.pool_gist:
            rows, inputs["aligned"], inputs["owners"] = index, aligned, piece[:title_count]
            # The edge has an empty gist of its own, or it would pass one document's on to the others.
            gist_sizes = np.bincount(owner[title_count:] + 1, minlength=len(passages) + 1)
            inputs["gists"] = _runs(gist_sizes, title_count)
        else:
            rows, inputs["aligned"] = _rows_read(aligned, title_count, len(piece))
        for layer, dilation in reversed(list(enumerate(self.options.shared_dilations))):
            rows, inputs[f"shared_{layer}"] = _rows_read(
                _taps(piece, rows, dilation), title_count, len(piece)
            )
        for layer, dilation in enumerate(self.options.title_dilations):
            inputs[f"title_{layer}"] = _taps(piece, index[:title_count], dilation)
        if self.options.lexicon:
            words = self._lexicon.features(identity[:title_count], piece[:title_count])
            inputs["words"] = np.pad(words, ((0, len(rows) - title_count), (0, 0)))
        return inputs | {
            "tokens": token[rows],
            "affixes": affix[rows],
            "shapes": shape[rows] * 2 + (rows >= title_count),
            "bigrams": self.vocabulary.bigram_ids(token[rows], token[following[rows]]),
            "positions": _runs(sizes[titles], 1),
        }


def _runs(sizes: Array, first: int) -> Array:
    """`[run, column]`: the rows of consecutive runs of these sizes, padded with the edge."""
    columns = np.arange(max(1, sizes.max()))
    rows: Array = (first + np.cumsum(sizes) - sizes)[:, None] + columns
    return np.where(columns < sizes[:, None], rows, 0)


def _taps(piece: Array, rows: Array, dilation: int) -> Array:
    """`[row, (left, self, right)]`, with the edge for what lies outside the row's piece."""
    taps: Array = rows[:, None] + np.array([-dilation, 0, dilation])
    inside: Array = (taps < len(piece)) & (piece.take(taps, mode="clip") == piece[rows, None])
    return np.where(inside, taps.clip(min=0), 0)


def _rows_read(indices: Array, title_count: int, total: int) -> tuple[Array, Array]:
    """The title rows and those that `indices` names, and `indices` renumbered into them."""
    read = np.arange(total) < title_count
    read[indices] = True
    return np.flatnonzero(read), (np.cumsum(read) - 1)[indices]


def _aligned(keys: Array, owner: Array, title_count: int) -> Array:
    """For each title token, the first gist tokens of its own document with the same non-zero key."""
    owned = (owner << 52) | keys
    order = title_count + np.argsort(owned[title_count:], kind="stable")
    slots = np.searchsorted(owned[order], owned[:title_count])[:, None] + np.arange(ALIGNED_OCCURRENCES)
    candidates = np.concatenate([order, np.zeros(ALIGNED_OCCURRENCES, dtype=np.int64)])[slots]
    matches = (owned[candidates] == owned[:title_count, None]) & (keys[:title_count, None] != 0)
    aligned: Array = candidates * matches
    return aligned
