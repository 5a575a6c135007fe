import itertools

import numpy as np
import pytest
import torch

from gistner import Allowed, Lattice, Options, Scheme
from gistner_plugins.decoders.greedy import Greedy
from gistner_plugins.decoders.viterbi import Viterbi
from gistner_plugins.taggers.lattice import CrfTagger, TaggerOptions
from support import context

SCHEME = Scheme("BIOES", ["A"])
LENGTHS = np.array([4, 1, 3, 2])


@pytest.fixture(params=range(15))
def problem(request):
    rng = np.random.default_rng(request.param)
    lattice = Lattice(2 * rng.normal(size=(4, 4, 5)), rng.normal(size=(5, 5)), LENGTHS)
    allowed = Allowed.by_scheme(SCHEME, LENGTHS)
    allowed.tags[..., 1:] &= rng.random((4, 4, 4)) < 0.75
    return lattice, allowed


def allowed_paths(lattice, allowed, row):
    positions = range(LENGTHS[row])
    return {
        path: lattice.emissions[row, positions, path].sum() + lattice.transitions[path[:-1], path[1:]].sum()
        for path in itertools.product(range(5), repeat=len(positions))
        if allowed.tags[row, positions, path].all() and allowed.transitions[path[:-1], path[1:]].all()
    }


def test_viterbi_equals_exhaustive_search(problem):
    for row, (path,) in enumerate(Viterbi(Options(), context()).decode(*problem)):
        scores = allowed_paths(*problem, row)
        assert tuple(path.tags) == max(scores, key=scores.get)
        assert path.score == pytest.approx(max(scores.values()))


def test_greedy_takes_the_best_step_that_can_be_finished(problem):
    lattice, _ = problem
    for row, (path,) in enumerate(Greedy(Options(), context()).decode(*problem)):
        scores = allowed_paths(*problem, row)
        assert path.score == pytest.approx(scores[tuple(path.tags)])
        for position, tag in enumerate(path.tags):
            open_tags = {
                other[position] for other in scores if list(other[:position]) == path.tags[:position]
            }
            step = lattice.emissions[row, position] + (
                lattice.transitions[path.tags[position - 1]] if position else 0
            )
            assert tag == max(open_tags, key=step.__getitem__)


def test_span_probabilities_equal_exhaustive_sums(problem):
    lattice, allowed = problem
    best = [path.tags for (path,) in Viterbi(Options(), context()).decode(*problem)]
    opening, continuing = lattice.path_probabilities(
        np.array([t + [0] * (4 - len(t)) for t in best]), allowed
    )
    for row, tags in enumerate(best):
        weights = {path: np.exp(score) for path, score in allowed_paths(*problem, row).items()}
        for start, end in itertools.combinations(range(len(tags) + 1), 2):
            share = sum(w for path, w in weights.items() if list(path[start:end]) == tags[start:end])
            found = opening[row, start] * continuing[row, start + 1 : end].prod()
            assert found == pytest.approx(share / sum(weights.values()))


def test_the_crf_lattice_decodes_as_pytorch_crf_does():
    torch.manual_seed(0)
    tagger = CrfTagger(TaggerOptions(), context(SCHEME))
    crf = tagger.module(width=3).crf.requires_grad_(False)
    for parameter in crf.parameters():
        parameter.normal_()
    emissions, lengths = torch.randn(50, 9, 5), torch.randint(1, 10, (50,))
    outputs = {"emissions": emissions, "transitions": crf.transitions}
    outputs |= {"start": crf.start_transitions, "end": crf.end_transitions}
    lattice = tagger.score(
        lambda *_: {k: v.numpy().copy() for k, v in outputs.items()}, {"lengths": lengths.numpy()}
    )
    anything = Allowed(np.ones((50, 9, 5), dtype=bool), np.ones((5, 5), dtype=bool))
    decoded = [path.tags for (path,) in Viterbi(Options(), context()).decode(lattice, anything)]
    assert decoded == crf.decode(emissions, torch.arange(9) < lengths[:, None])
