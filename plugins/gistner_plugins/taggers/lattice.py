"""Taggers whose one graph gives a whole lattice."""

from typing import Any

import numpy as np
from pydantic import Field

from gistner import MAIN_GRAPH, Arrays, Lattice, Options, RunGraph, Tagger


class TaggerOptions(Options):
    dropout: float = Field(0.1, ge=0, lt=1)


class SoftmaxTagger(Tagger):
    gives_lattice = True

    def module(self, width: int) -> Any:
        from gistner_plugins.taggers.lattice_modules import SoftmaxModule

        return SoftmaxModule(width, len(self.context.scheme.tags), self.options.dropout)

    def score(self, run: RunGraph, inputs: Arrays) -> Lattice:
        emissions = run(MAIN_GRAPH, inputs)["emissions"]
        return Lattice(emissions, np.zeros(2 * emissions.shape[-1:], dtype=np.float32), inputs["lengths"])


class CrfTagger(Tagger):
    gives_lattice = True

    def module(self, width: int) -> Any:
        from gistner_plugins.taggers.lattice_modules import CrfModule

        return CrfModule(width, len(self.context.scheme.tags), self.options.dropout)

    def score(self, run: RunGraph, inputs: Arrays) -> Lattice:
        outputs, lengths = run(MAIN_GRAPH, inputs), inputs["lengths"]
        emissions = outputs["emissions"]
        emissions[:, 0] += outputs["start"]
        emissions[np.arange(len(lengths)), lengths - 1] += outputs["end"]
        return Lattice(emissions, outputs["transitions"], lengths)
