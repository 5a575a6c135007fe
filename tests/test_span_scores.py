"""The probabilities behind an entity's score."""

import numpy as np
import pytest

import gistner
from gistner import Document


def test_soft_predictions_are_the_entities_with_a_distribution_a_position(zh_news, monkeypatch):
    pipeline, tags = zh_news.pipeline, zh_news.pipeline.scheme.tags
    passages = [pipeline.prepare(Document(title)) for title in ("总理昨天访问法国", " ", "德国")]
    soft = pipeline.predict_softly(passages, zh_news.run)
    assert [entities for entities, _ in soft] == pipeline.predict(passages, zh_news.run)
    assert [marginals.shape for _, marginals in soft] == [(length, len(tags)) for length in (8, 0, 2)]
    assert soft[0][1].sum(axis=1) == pytest.approx(1)
    assert [tags[tag][2:] for tag in soft[0][1].argmax(axis=1)] == [""] * 6 + ["LOC"] * 2

    monkeypatch.setattr(gistner.Lattice, "ruled_out", np.array([True, False]))  # the shorter comes first
    (kept, _, (entities, marginals)) = pipeline.predict_softly(passages, zh_news.run)
    assert kept[0] == soft[0][0]
    assert (entities, marginals.tolist()) == ([], [[tag == "O" for tag in tags]] * 2)
