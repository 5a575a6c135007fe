"""The character BiLSTM's featuriser. It reads the title alone, and an English word letter by letter."""

import json
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from pydantic import Field

from gistner import Arrays, Document, Encoder, Options, Passage, position_texts
from gistner_plugins.encoders.padding import padded
from gistner_plugins.language.word_lists import read_vectors

UNKNOWN_ID = 0


class BilstmOptions(Options):
    character_width: int = Field(100, ge=1)
    hidden_width: int = Field(300, ge=1, description="Of each direction")
    character_vectors: str = Field("", description="A word2vec text file")
    dropout: float = Field(0.5, ge=0, lt=1)
    character_dropout: float = Field(0.05, ge=0, lt=1, description="Share read as unknown in training")


def spelt_positions(text: str) -> list[str]:
    """Each position in half-width characters, after one plain space if any white space comes before it."""
    return [
        " " * (index > 0 and position[0].isspace()) + unicodedata.normalize("NFKC", position.lstrip())
        for index, position in enumerate(position_texts(text))
    ]


def spelt(text: str) -> str:
    return "".join(spelt_positions(text))


class BilstmEncoder(Encoder):
    options: BilstmOptions

    def fit(self, documents: Sequence[Document]) -> None:
        characters = {character for document in documents for character in spelt(document.title)}
        if self.options.character_vectors:
            characters.update(self._character_vectors()[0])
        self.write_asset("characters", sorted(characters))

    def _character_vectors(self) -> tuple[list[str], Any]:
        return read_vectors(self.options.character_vectors, lambda word: len(word) == 1)

    def write_asset(self, name: str, value: object) -> None:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        (self.context.assets / f"{name}.json").write_text(text, encoding="utf-8")

    def read_asset(self, name: str) -> Any:
        return json.loads((self.context.assets / f"{name}.json").read_bytes())

    @cached_property
    def character_ids(self) -> dict[str, int]:
        return {character: index for index, character in enumerate(self.read_asset("characters"), start=1)}

    def spell(self, text: str) -> list[int]:
        return [self.character_ids.get(character, UNKNOWN_ID) for character in text]

    def new_module(self) -> Any:
        from gistner_plugins.encoders.bilstm_module import BilstmModule

        return BilstmModule(self.options, len(self.character_ids) + 1)

    def module(self, pretrained: bool) -> Any:
        module = self.new_module()
        if pretrained and self.options.character_vectors:
            from gistner_plugins.encoders.pretrained import narrowed, start_rows

            characters, vectors = self._character_vectors()
            rows = self.spell("".join(characters))
            start_rows(module.characters.weight, rows, narrowed(vectors, self.options.character_width))
        return module

    def featurise(self, passages: Sequence[Passage]) -> Arrays:
        titles = [spelt_positions(passage.text) for passage in passages]
        ends = [list(accumulate(map(len, title))) for title in titles]
        starts = [
            [
                end - len(position) + position.startswith(" ")
                for position, end in zip(title, stops, strict=True)
            ]
            for title, stops in zip(titles, ends, strict=True)
        ]
        return {
            "characters": padded([self.spell("".join(title)) for title in titles]),
            "character_counts": np.array([stops[-1] for stops in ends]),
            "first_characters": padded(starts),
            "last_characters": padded(ends, fill=1) - 1,
        }
