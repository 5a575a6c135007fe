"""SC-NER's tagger: a sentence classifier, then an LSTM decoder that is run one position at a time."""

from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from gistner import MAIN_GRAPH, Array, Arrays, Options, RunGraph, Tagger, TagScores

STEP_GRAPH = "step"


class GateOptions(Options):
    """Training fills in the threshold of any tagger whose options derive from these."""

    threshold: float | None = Field(None, ge=0, le=1, description="Sentences below it skip the decoder")
    recall_loss: float = Field(
        0.01, ge=0, le=1, description="The dev recall that a chosen threshold may cost"
    )


class Seq2SeqOptions(GateOptions):
    width: int = Field(100, ge=2, description="Of the decoder and of the classifier's hidden layer")
    dropout: float = Field(0.5, ge=0, lt=1)
    classifier_weight: float = Field(0.1, ge=0, description="Of a sentence's loss, against a position's")
    start_from_classifier: bool = True


class DecoderState(NamedTuple):
    sequences: Array
    hidden: Array
    cell: Array


class DecoderScores(TagScores):
    def __init__(self, run: RunGraph, inputs: Arrays, threshold: float | None) -> None:
        outputs = run(MAIN_GRAPH, inputs)
        self._run, self._tokens, self._cell = run, outputs["tokens"], outputs["cell"]
        self.lengths, self.sentence_probability = inputs["lengths"], outputs["probability"]
        self.ruled_out = outputs["probability"] < threshold if threshold else None

    def start(self) -> DecoderState:
        return DecoderState(np.arange(len(self.lengths)), np.zeros_like(self._cell), self._cell)

    def step(self, state: DecoderState, position: int, previous: Array | None) -> tuple[Array, DecoderState]:
        inputs = {
            "token": self._tokens[state.sequences, position],
            "previous": np.zeros_like(state.sequences) if previous is None else previous + 1,
            "hidden": state.hidden,
            "cell": state.cell,
        }
        outputs = self._run(STEP_GRAPH, inputs)
        return outputs["scores"], DecoderState(state.sequences, outputs["hidden"], outputs["cell"])

    def reorder(self, state: DecoderState, rows: Array) -> DecoderState:
        return DecoderState(*(part[rows] for part in state))


class Seq2SeqTagger(Tagger):
    options: Seq2SeqOptions
    adjustable = ("threshold",)

    def module(self, width: int) -> Any:
        from gistner_plugins.taggers.seq2seq_module import Seq2SeqModule

        return Seq2SeqModule(self.options, width, len(self.context.scheme.tags))

    def score(self, run: RunGraph, inputs: Arrays) -> DecoderScores:
        return DecoderScores(run, inputs, self.options.threshold)
