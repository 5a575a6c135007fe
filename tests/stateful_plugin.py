"""A keyword extractor, and a gated tagger with keyword inputs, a state and a second graph."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from gistner import MAIN_GRAPH, Component, KeywordExtractor, Tagger, TagScores, hookimpl
from gistner_plugins.network import TaggerModule


class BodyCharacters(KeywordExtractor):
    def fit(self, documents):
        (self.context.assets / "known.txt").write_text(
            "".join({c for d in documents for c in d.body}), "utf-8"
        )

    def extract(self, document):
        known = (self.context.assets / "known.txt").read_text("utf-8")
        return [character for character in document.body if character in known][:8]


class Step(nn.Module):
    def __init__(self, width, tag_count):
        super().__init__()
        self.previous = nn.Embedding(tag_count + 1, width)
        self.recur = nn.Linear(width, width)
        self.emit = nn.Linear(width, tag_count)

    def forward(self, inputs):
        hidden = torch.tanh(
            inputs["token"] + self.previous(inputs["previous"]) + self.recur(inputs["hidden"])
        )
        return {"scores": self.emit(hidden).log_softmax(-1), "hidden": hidden}


class SteppingModule(TaggerModule):
    def __init__(self, width, tag_count):
        super().__init__()
        self.keywords = nn.Embedding(64, width)
        self.gate = nn.Linear(width, 1)
        self.step = Step(width, tag_count)

    def forward(self, encoded, inputs):
        hidden = self.keywords(inputs["keywords"]).mean(1)
        return {"states": encoded.states, "hidden": hidden, "gate": self.gate(hidden)[:, 0].sigmoid()}

    def loss(self, encoded, inputs, tags, mask):
        outputs = self(encoded, inputs)
        hidden, previous, columns = outputs["hidden"], torch.zeros_like(tags[:, 0]), []
        for position in range(tags.shape[1]):
            step = self.step(
                {"token": outputs["states"][:, position], "previous": previous, "hidden": hidden}
            )
            hidden, previous = step["hidden"], tags[:, position] + 1
            columns.append(step["scores"])
        return nn.functional.nll_loss(torch.stack(columns, 1)[mask].float(), tags[mask])

    def extra_graphs(self):
        return {"step": self.step}


@dataclass
class SteppedScores(TagScores):
    run: object
    outputs: dict
    lengths: np.ndarray
    sentence_probability: np.ndarray

    def start(self):
        return np.arange(len(self.lengths)), self.outputs["hidden"]

    def step(self, state, position, previous):
        rows, hidden = state
        previous = np.zeros_like(rows) if previous is None else previous + 1
        step = self.run(
            "step", {"token": self.outputs["states"][rows, position], "previous": previous, "hidden": hidden}
        )
        return step["scores"], (rows, step["hidden"])

    def reorder(self, state, rows):
        return tuple(part[rows] for part in state)


class SteppingTagger(Tagger):
    def featurise(self, passages):
        ids = [[ord(keyword) % 64 for keyword in passage.keywords] for passage in passages]
        return {"keywords": np.array([row + [0] * (8 - len(row)) for row in ids])}

    def module(self, width):
        return SteppingModule(width, len(self.context.scheme.tags))

    def score(self, run, inputs):
        outputs = run(MAIN_GRAPH, inputs)
        return SteppedScores(run, outputs, inputs["lengths"], outputs["gate"])


@hookimpl
def gistner_keyword_extractors():
    return [Component("characters", BodyCharacters)]


@hookimpl
def gistner_taggers():
    return [Component("stepping", SteppingTagger)]
