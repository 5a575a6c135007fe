"""The Longformer's featuriser. A row is cut into blocks, each of which sees only the columns near it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from gistner import Arrays, Passage
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions


class LongformerOptions(TransformerOptions):
    max_length: int = Field(1024, ge=16, description="Sub-words a row; a longer title takes several rows")
    window: int = Field(512, ge=4, multiple_of=2, description="Neighbours that a sub-word attends to")


class LongformerEncoder(TransformerEncoder):
    options: LongformerOptions

    def checkpoint_config(self) -> Any:
        from gistner_plugins.encoders.longformer_module import longformer_config

        return longformer_config(self.options)

    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.longformer_module import LongformerModule

        return LongformerModule(self.options, self.context.assets, pretrained)

    def gist_subwords(self, passage: Passage) -> list[int]:
        return [subword for piece in passage.gist for subword in self.text_subwords(f" {piece.text}")]

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        """Each column attends to the title, and to the body's columns within half a window of it."""
        inputs = super().featurise(passages)
        (rows, length), reach = inputs["input_ids"].shape, self.options.window // 2
        blocks = -(-length // (reach // 2 + 1))
        size = -(-length // blocks)
        starts, seen = np.arange(blocks)[:, None] * size, min(length, size + 2 * reach)
        asking = (starts + np.arange(size)).clip(max=length - 1)
        near = (starts - reach).clip(0, length - seen) + np.arange(seen)
        title = np.tile(inputs["title_columns"][0], (blocks, 1))

        # From here on, the axes are row, block, query and key.
        ends, lengths = inputs["title_ends"][:, None, None], inputs["attention_mask"].sum(1)[:, None, None]
        in_reach = abs(asking[:, :, None] - near[:, None]) <= reach
        sees_body = ((near >= ends) & (near < lengths))[:, :, None] & in_reach
        sees_title = (title < ends)[:, :, None].repeat(size, axis=2)
        row = np.arange(rows)[:, None, None]
        return inputs | {
            "block_queries": np.concatenate(row * length + asking),
            "block_keys": np.concatenate(row * length + np.hstack([title, near])),
            "block_mask": np.concatenate(np.concatenate([sees_title, sees_body], axis=-1)),
            "block_outputs": row[:, 0] * blocks * size + np.arange(length),
        }
