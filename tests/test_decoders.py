import itertools
from pathlib import Path

import numpy as np
import pytest
import torch

from gistner import Allowed, Context, Lattice, Options, Scheme, TagScores
from gistner_plugins.decoders.beam import Beam, BeamOptions, RestrictedBeam, RestrictedBeamOptions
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


def test_tag_distributions_equal_exhaustive_sums(problem):
    lattice, allowed = problem
    best = [path.tags for (path,) in Viterbi(Options(), context()).decode(*problem)]
    marginal, given_previous = lattice.tag_distributions(
        np.array([t + [0] * (4 - len(t)) for t in best]), allowed
    )
    for row, tags in enumerate(best):
        scores = allowed_paths(*problem, row)
        paths, weights = np.array(list(scores)), np.exp(list(scores.values()))
        for position in range(len(tags)):
            follows = paths[:, position - 1] == tags[position - 1] if position else True
            for found, counted in ((marginal, weights), (given_previous, weights * follows)):
                expected = np.bincount(paths[:, position], counted, minlength=5) / counted.sum()
                assert found[row, position] == pytest.approx(expected)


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


class WholeHistory(TagScores):
    """Scores that depend on every earlier tag, as a recurrent decoder's do."""

    def __init__(self, seed):
        self.lengths, self.table = LENGTHS, np.random.default_rng(seed).normal(size=(4, 6**3, 5))

    def start(self):
        return np.stack([np.arange(4), np.zeros(4, dtype=int)], axis=1)

    def step(self, state, position, previous):
        if previous is not None:
            state = np.stack([state[:, 0], state[:, 1] * 6 + previous + 1], axis=1)
        return self.table[state[:, 0], state[:, 1]], state

    def reorder(self, state, rows):
        return state[rows]


def walked(scores, row, path):
    state, total = scores.reorder(scores.start(), np.array([row])), 0
    for position, tag in enumerate(path):
        step, state = scores.step(state, position, np.array([path[position - 1]]) if position else None)
        total += step[0, tag]
    return total


COUNTS = np.random.default_rng(0).integers(0, 9, (6, 6)) * (np.arange(6) != 2)[:, None]  # one tag is unseen


def restricted(**options):
    return RestrictedBeam(RestrictedBeamOptions(**options), Context(SCHEME, COUNTS, Path()))


def prior(path):
    return sum(COUNTS[a, b] / max(1, COUNTS[a].sum()) for a, b in itertools.pairwise([5, *path, 5]))


@pytest.mark.parametrize("recurrent", [False, True])
@pytest.mark.parametrize(("weight", "mask"), [(None, False), (1, True), (0, True), (2.5, False)])
@pytest.mark.parametrize("problem", range(3), indirect=True)
def test_a_wide_beam_ranks_paths_as_exhaustive_search_does(problem, recurrent, weight, mask):
    lattice, allowed = problem
    scores = WholeHistory(int(allowed.tags.sum())) if recurrent else lattice
    decoder = restricted(width=625, transition_weight=weight or 0, mask=mask)
    if weight is None:
        decoder = Beam(BeamOptions(width=625), context())
    for row, ranked in enumerate(decoder.decode(scores, allowed)):
        paths = allowed_paths(*problem, row) if mask else itertools.product(range(5), repeat=LENGTHS[row])
        totals = {path: walked(scores, row, path) + (weight or 0) * prior(path) for path in paths}
        assert [tuple(path.tags) for path in ranked] == sorted(totals, key=totals.get, reverse=True)
        assert [path.score for path in ranked] == pytest.approx(sorted(totals.values(), reverse=True))


@pytest.mark.parametrize("width", [1, 2, 5])
def test_a_narrow_restricted_beam_returns_distinct_allowed_paths(problem, width):
    for row, ranked in enumerate(restricted(width=width).decode(*problem)):
        scores = allowed_paths(*problem, row)
        assert 1 <= len({tuple(path.tags) for path in ranked}) == len(ranked) <= width
        for tags, score in ranked:
            assert score == pytest.approx(scores[tuple(tags)] + prior(tags))


def test_a_beam_of_one_without_a_prior_is_greedy(problem):
    beams = restricted(width=1, transition_weight=0).decode(*problem)
    greedy = Greedy(Options(), context()).decode(*problem)
    assert [path.tags for (path,) in beams] == [path.tags for (path,) in greedy]


def test_the_prior_alone_forbids_nothing_and_an_illegal_run_is_no_entity():
    wanted = [SCHEME.tags.index(tag) for tag in ("S-A", "O", "E-A", "B-A")]
    lattice = Lattice(10.0 * np.eye(5)[None, wanted], np.zeros((5, 5)), np.array([4]))
    allowed = Allowed.by_scheme(SCHEME, lattice.lengths)
    assert restricted(mask=False).decode(lattice, allowed)[0][0].tags == wanted
    assert SCHEME.decode(wanted) == [(0, 1, "A")]
    assert restricted().decode(lattice, allowed)[0][0].tags != wanted


@pytest.mark.parametrize("recurrent", [False, True])
def test_a_subset_decodes_as_its_rows_do(problem, recurrent):
    scores, rows = WholeHistory(0) if recurrent else problem[0], np.array([3, 2])
    everything = restricted().decode(scores, Allowed.by_scheme(SCHEME, LENGTHS))
    subset = restricted().decode(scores.subset(rows), Allowed.by_scheme(SCHEME, LENGTHS[rows]))
    assert subset == [everything[row] for row in rows]
