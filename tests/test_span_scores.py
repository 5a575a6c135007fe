"""The probabilities behind an entity's score."""

import itertools
from typing import get_args

import numpy as np
import pytest

from gistner import Allowed, Document, Lattice, Scheme, TagScores
from gistner.schemes import SchemeName
from gistner.span_scores import scored_spans

LENGTHS = np.array([4, 1, 3, 2])


def legal_paths(scheme, length):
    paths = np.array(list(itertools.product(range(len(scheme.tags)), repeat=length)))
    legal = scheme.can_follow[paths[:, :-1], paths[:, 1:]].all(axis=1)
    return paths[legal & scheme.can_start[paths[:, 0]] & scheme.can_end[paths[:, -1]]]


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("name", get_args(SchemeName))
def test_a_span_scores_the_share_of_all_paths_that_hold_exactly_it(name, seed):
    rng, scheme = np.random.default_rng(seed), Scheme(name, ["A", "B"])
    count = len(scheme.tags)
    lattice = Lattice(2 * rng.normal(size=(4, 4, count)), rng.normal(size=(count, count)), LENGTHS)
    every = [legal_paths(scheme, length) for length in LENGTHS]
    chosen = np.array([np.pad(rng.choice(paths[1:]), (0, 4 - paths.shape[1])) for paths in every])
    distributions = lattice.tag_distributions(chosen, Allowed.by_scheme(scheme, LENGTHS))
    for row, spans in enumerate(scored_spans(scheme, chosen, LENGTHS, *distributions)):
        paths = every[row]
        emitted = lattice.emissions[row, np.arange(LENGTHS[row]), paths].sum(axis=1)
        weights = np.exp(emitted + lattice.transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1))
        assert spans
        for *chunk, score in spans:
            holds = [tuple(chunk) in scheme.decode(path) for path in paths.tolist()]
            assert score == pytest.approx(weights[holds].sum() / weights.sum())


def test_a_stepping_tagger_must_also_end_the_span():
    scheme, lengths, path = Scheme("BIO", ["A"]), np.array([4]), np.array([[1, 2, 0, 1]])
    steps = np.log([[[0.1, 0.8, 0.1], [0.3, 0.2, 0.5], [0.6, 0.1, 0.3], [0.1, 0.9, 1e-30]]])
    scores = Lattice(steps, np.zeros((3, 3)), lengths)
    distributions = TagScores.tag_distributions(scores, path, Allowed.by_scheme(scheme, lengths))
    (spans,) = scored_spans(scheme, path, lengths, *distributions)
    assert [span[-1] for span in spans] == pytest.approx([0.8 * 0.5 * (1 - 0.3), 0.9])


def test_soft_predictions_are_the_entities_with_a_distribution_a_position(zh_news, monkeypatch):
    pipeline, tags = zh_news.pipeline, zh_news.pipeline.scheme.tags
    passages = [pipeline.prepare(Document(title)) for title in ("总理昨天访问法国", " ", "德国")]
    soft = pipeline.predict_softly(passages, zh_news.run)
    assert [entities for entities, _ in soft] == pipeline.predict(passages, zh_news.run)
    assert [marginals.shape for _, marginals in soft] == [(length, len(tags)) for length in (8, 0, 2)]
    assert soft[0][1].sum(axis=1) == pytest.approx(1)
    assert [tags[tag][2:] for tag in soft[0][1].argmax(axis=1)] == [""] * 6 + ["LOC"] * 2

    monkeypatch.setattr(Lattice, "ruled_out", np.array([True, False]))  # the shorter comes first
    (kept, _, (entities, marginals)) = pipeline.predict_softly(passages, zh_news.run)
    assert kept[0] == soft[0][0]
    assert (entities, marginals.tolist()) == ([], [[tag == "O" for tag in tags]] * 2)
