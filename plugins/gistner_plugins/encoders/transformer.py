"""The transformer encoder's featuriser: the title and the gist as a pair of sentences.

Each position is split into sub-words on its own and read from its first one. So offsets never pass
through the tokenizer, and text such as `[SEP]` cannot become a control token.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field

from gistner import Arrays, Document, Encoder, Options, Passage, position_texts
from gistner_plugins.language.subwords import subword_splitter

MULTILINGUAL_CHECKPOINT = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class TransformerOptions(Options):
    checkpoint: str = Field(description="A Hugging Face name or folder")
    layers: int | None = Field(None, ge=1, description="Keep only the first layers")
    max_length: int = Field(512, ge=16, description="Sub-words a row; a longer title takes several rows")
    freeze_embeddings: bool = False


@dataclass(frozen=True)
class PairLayout:
    """The control tokens that a checkpoint expects around a pair of sentences."""

    before: list[int]
    between: list[int]
    after: list[int]
    gist_type: int
    pad: int
    unknown: int
    max_length: int


class TransformerEncoder(Encoder):
    options: TransformerOptions

    def fit(self, documents: Sequence[Document]) -> None:
        from gistner_plugins.encoders.transformer_module import save_checkpoint_assets

        options, assets = self.options, self.context.assets
        layout = save_checkpoint_assets(
            options.checkpoint, self.checkpoint_config(), options.max_length, assets
        )
        (assets / "layout.json").write_text(json.dumps(asdict(layout)), encoding="utf-8")

    def checkpoint_config(self) -> Any:
        from gistner_plugins.encoders.transformer_module import cut_config

        return cut_config(self.options)

    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.transformer_module import TransformerModule

        return TransformerModule(self.options, self.context.assets, pretrained)

    @cached_property
    def layout(self) -> PairLayout:
        return PairLayout(**json.loads((self.context.assets / "layout.json").read_bytes()))

    def open_tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(self.context.assets / "tokenizer.json"))

    @cached_property
    def subwords(self) -> Callable[[str], list[int]]:
        return subword_splitter(self.open_tokenizer(), self.layout.unknown)

    def text_subwords(self, text: str) -> list[int]:
        return [subword for position in position_texts(text) for subword in self.subwords(position)]

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        layout = self.layout
        room = layout.max_length - len(layout.before + layout.between + layout.after)
        rows: list[tuple[list[int], list[int]]] = []
        shape = (len(passages), max(len(passage.offsets) for passage in passages))
        row_of, column_of = np.zeros(shape, dtype=np.int64), np.zeros(shape, dtype=np.int64)
        for index, passage in enumerate(passages):
            words = [self.subwords(text) for text in position_texts(passage.text)]
            title = [subword for word in words for subword in word]
            firsts = np.cumsum([0, *map(len, words[:-1])])
            gist = self.gist_subwords(passage)
            window = min(len(title), room - min(len(gist), room // 2))
            tail = gist[: room - window] + layout.after if gist else []

            # A long title takes overlapping rows; a position is read where it has context on both sides.
            margin = window // 4
            starts = np.array([*range(0, len(title) - window, window - 2 * margin), len(title) - window])
            chosen = np.maximum(np.searchsorted(starts + margin, firsts, side="right") - 1, 0)
            row_of[index, : len(words)] = len(rows) + chosen
            column_of[index, : len(words)] = len(layout.before) + firsts - starts[chosen]
            closing = layout.between if gist else layout.after
            rows += [(layout.before + title[start : start + window] + closing, tail) for start in starts]

        length = max(len(head) + len(tail) for head, tail in rows)
        ids = np.full((len(rows), length), layout.pad, dtype=np.int64)
        mask, types = np.zeros_like(ids), np.zeros_like(ids)
        for row, (head, tail) in enumerate(rows):
            end = len(head) + len(tail)
            ids[row, :end], mask[row, :end], types[row, len(head) : end] = head + tail, 1, layout.gist_type
        title_ends = np.array([len(head) for head, _ in rows])
        return {
            "input_ids": ids,
            "attention_mask": mask,
            "token_type_ids": types,
            "positions": row_of * length + column_of,
            "title_ends": title_ends,
            "title_columns": np.tile(np.arange(title_ends.max()), (len(rows), 1)),
        }

    def gist_subwords(self, passage: Passage) -> list[int]:
        gist: list[int] = []
        for piece in passage.gist:
            gist += self.layout.after if gist else []
            gist += self.text_subwords(piece.text)
        return gist
