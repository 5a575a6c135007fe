"""Direct fusion's featuriser: the title alone, the body in rows of its own, and where tokens recur."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from gistner import Arrays, Passage, position_texts
from gistner_plugins.encoders.padding import padded
from gistner_plugins.encoders.transformer import TransformerEncoder
from gistner_plugins.language.words import word_key

_MAX_SUBWORDS = 40_000  # the gist budget counts words, and one word of a hex dump can fill a row


class DirectFusionEncoder(TransformerEncoder):
    def module(self, pretrained: bool) -> Any:
        from gistner_plugins.encoders.direct_fusion_module import DirectFusionModule

        return DirectFusionModule(self.options, self.context.assets, pretrained)

    def gist_subwords(self, passage: Passage) -> list[int]:
        return []

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        """Each distinct token of a title has a pool, numbered from 1, that its occurrences go into."""
        position_pools: list[list[int]] = []
        rows: list[tuple[list[int], dict[int, int]]] = []
        count = 0
        for passage in passages:
            tokens = [word_key(text.lstrip()) for text in position_texts(passage.text)]
            pools = {token: pool for pool, token in enumerate(dict.fromkeys(tokens), start=count + 1)}
            count += len(pools)
            position_pools.append([pools[token] for token in tokens])
            rows += self._body_rows(passage, pools)
        rows = rows or [(self.layout.before + self.layout.after, {})]
        return super().featurise(passages) | {
            "body_ids": padded([ids for ids, _ in rows], self.layout.pad),
            "body_mask": padded([[1] * len(ids) for ids, _ in rows]),
            "occurrence_columns": padded([list(found) for _, found in rows]),
            "occurrence_pools": padded([list(found.values()) for _, found in rows]),
            "position_pools": padded(position_pools),
            "pools": np.arange(count + 1),
        }

    def _body_rows(
        self, passage: Passage, pools: Mapping[str, int]
    ) -> Iterator[tuple[list[int], dict[int, int]]]:
        """Rows of equal length, each with its columns' pools. A row with no occurrence is left out."""
        body: list[int] = []
        owners: list[int] = []
        for piece in passage.gist:
            for text in position_texts(f" {piece.text}"):
                subwords = self.subwords(text)
                body += subwords
                owners += [pools.get(word_key(text.lstrip()), 0), *[0] * (len(subwords) - 1)]
        del body[_MAX_SUBWORDS:]
        before, after = self.layout.before, self.layout.after
        count = -(-len(body) // (self.layout.max_length - len(before + after)))
        for row in range(count):
            part = slice(row * len(body) // count, (row + 1) * len(body) // count)
            if found := {column: pool for column, pool in enumerate(owners[part], len(before)) if pool}:
                yield before + body[part] + after, found
