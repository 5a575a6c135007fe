"""Selectors that read every sentence with a transformer: SBERT and BERTScore."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from gistner import Array, Arrays, Document, needs_extra
from gistner_plugins.encoders.padding import padded
from gistner_plugins.encoders.transformer import MULTILINGUAL_CHECKPOINT
from gistner_plugins.selectors.in_order import SentenceOptions
from gistner_plugins.selectors.similarity import SimilaritySelector

_BATCH_SUBWORDS = 256  # enough to keep a core busy, with little padding
_MAX_CHARACTERS = 4000  # far more than the sub-words that are read; spares tokenizing the rest


class SbertOptions(SentenceOptions):
    checkpoint: str = Field(MULTILINGUAL_CHECKPOINT, description="A mean-pooled sentence-transformers model")
    layers: int | None = Field(None, ge=1, description="Layers read, at most")


class BertScoreOptions(SbertOptions):
    checkpoint: str = Field("", description="A Hugging Face encoder; by default the model's own")
    layers: int | None = Field(8, ge=1, description="Layers read, at most")


class Reading(NamedTuple):
    states: Array
    """`[sub-word, width]`, control tokens included."""
    is_text: Array


class NeuralSelector(SimilaritySelector):
    options: SbertOptions

    @abstractmethod
    def compare(self, title: Reading, sentence: Reading) -> float: ...

    def fit(self, documents: Sequence[Document]) -> None:
        self._reader().save(self.context.assets)

    def swap_in(self) -> None:
        reader = self._reader()
        self._tokenizer, self._run = reader.tokenizer, reader.run

    def _reader(self) -> Any:
        with needs_extra("train"):
            from gistner_plugins.selectors.neural_module import SentenceReader
        return SentenceReader(self.options, self.context)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self.context.assets / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # so that [SEP] in a body stays text
        return tokenizer

    @cached_property
    def _run(self) -> Callable[[Arrays], Arrays]:
        from gistner_plugins.runtimes.onnx_runtime import Graph

        return Graph(self.context.assets / "reader.onnx", self.context.threads).run

    def similarities(self, title: str, sentences: Sequence[str]) -> list[float]:
        ((_, asked),) = self._read([title])
        scores = {text: self.compare(asked, reading) for text, reading in self._read(sentences)}
        return [scores[sentence] for sentence in sentences]

    def _read(self, texts: Sequence[str]) -> Iterator[tuple[str, Reading]]:
        encoded = {text: self._tokenizer.encode(text[:_MAX_CHARACTERS]) for text in texts}
        waiting = sorted(encoded, key=lambda text: len(encoded[text]))
        while waiting:
            batch = [waiting.pop()]
            while waiting and (len(batch) + 1) * len(encoded[batch[0]]) <= _BATCH_SUBWORDS:
                batch.append(waiting.pop())
            rows = [encoded[text] for text in batch]
            inputs = {"ids": padded([r.ids for r in rows]), "mask": padded([r.attention_mask for r in rows])}
            for text, row, states in zip(batch, rows, self._run(inputs)["states"], strict=True):
                yield text, Reading(states[: len(row)], np.equal(row.special_tokens_mask, 0))


class SbertSelector(NeuralSelector):
    def compare(self, title: Reading, sentence: Reading) -> float:
        return float(_unit(title.states.mean(0)) @ _unit(sentence.states.mean(0)))


class BertScoreSelector(NeuralSelector):
    def compare(self, title: Reading, sentence: Reading) -> float:
        """The F1 of greedy matching. As in BERTScore, a control token can be a match but needs none."""
        if not title.is_text.any() or not sentence.is_text.any():
            return 0.0
        cosines = _unit(title.states) @ _unit(sentence.states).T
        recall, precision = cosines[title.is_text].max(1).mean(), cosines[:, sentence.is_text].max(0).mean()
        return float(2 * precision * recall / (precision + recall)) if min(precision, recall) > 0 else 0.0


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)
    return unit
