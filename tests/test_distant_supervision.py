import numpy as np
import pytest
import torch
from rich.console import Console

import gistner
from gistner import Chunk, Document, Entity, Pipeline, Scheme
from gistner_plugins.training.distant import distant_sentences
from gistner_plugins.training.examples import Example
from gistner_plugins.training.loop import _PART_SIZES, Loop
from gistner_plugins.training.settings import Settings
from support import passage


def titled(name, label, body="", *in_body):
    return Document(name, body, entities=[Entity(0, len(name), name, label), *in_body])


def test_body_sentences_get_the_longest_known_names_with_their_commonest_label():
    body = "云州大学在云州。白沙下雨。Calderon met CALDER."
    documents = [
        titled("云州", "PER", body, Entity(8, 10, "白沙", "LOC", "body")),
        *[titled("云州", "LOC")] * 2,
        titled("云州大学", "ORG"),
        titled("Calder", "LOC"),
    ]
    found = [(s.title, [(e.start, e.end, e.label) for e in s.entities]) for s in distant_sentences(documents)]
    assert found == [
        ("云州大学在云州。", [(0, 4, "ORG"), (5, 7, "LOC")]),
        ("Calderon met CALDER.", [(13, 19, "LOC")]),
    ]
    assert [sentence.title for sentence in distant_sentences(documents, most_a_body=1)] == [
        "云州大学在云州。"
    ]


@pytest.fixture
def gradient(tmp_path):
    recipe = gistner.read_recipe("bilstm-crf", ["encoder.hidden_width=4"])
    stages = Pipeline(recipe, Scheme("BIO", ["LOC"]), np.zeros(0), tmp_path, gistner.default_registry())
    stages.fit([Document("云州下雨白沙")])
    loop = Loop(stages, Settings(precision="fp32"), tmp_path / "checkpoint", Console())
    loop.network.eval()

    def of(*batch):
        loop.optimiser.zero_grad()
        loop.accumulate(loop.parts(batch))
        return torch.cat([parameter.grad.flatten() for parameter in loop.network.parameters()])

    return of


FOUR, TWO = Example(passage("云州下雨"), [Chunk(0, 2, "LOC")]), Example(passage("白沙"), [])


def test_a_weight_scales_its_examples_share_of_the_gradient(gradient):
    expected = gradient(FOUR) * 4 / 6 + 0.25 * gradient(TWO) * 2 / 6
    np.testing.assert_allclose(gradient(FOUR, TWO._replace(weight=0.25)), expected, atol=1e-6)


def test_a_batch_too_large_for_memory_gives_the_same_gradient_in_parts(gradient, monkeypatch):
    whole = gradient(FOUR, TWO)
    monkeypatch.setitem(_PART_SIZES, "cpu", 1)
    np.testing.assert_allclose(gradient(FOUR, TWO), whole, atol=1e-6)
