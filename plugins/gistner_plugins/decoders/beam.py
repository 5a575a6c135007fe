"""Beam search over any tagger's scores, and SC-NER's restricted form of it."""

import numpy as np
from pydantic import Field

from gistner import Allowed, Array, Context, Decoder, Options, TagPath, TagScores
from gistner_plugins.decoders.masks import viable_tags


class BeamOptions(Options):
    width: int = Field(5, ge=1, le=1000, description="Hypotheses kept, and so the length of the N-best list")


class RestrictedBeamOptions(BeamOptions):
    transition_weight: float = Field(1, ge=0, description="The paper's λ")
    mask: bool = Field(True, description="Forbid illegal paths")


class Beam(Decoder):
    options: BeamOptions
    returns_legal_paths = False

    def decode(self, scores: TagScores, allowed: Allowed) -> list[list[TagPath]]:
        bonus = np.zeros((len(allowed.transitions) + 1,) * 2)
        return search(scores, bonus, np.ones_like(allowed.tags), self.options.width)


class RestrictedBeam(Decoder):
    """Each step scores log p + λγ, where γ is the transition's probability in the training data."""

    options: RestrictedBeamOptions

    def __init__(self, options: RestrictedBeamOptions, context: Context) -> None:
        super().__init__(options, context)
        self.returns_legal_paths = options.mask

    def decode(self, scores: TagScores, allowed: Allowed) -> list[list[TagPath]]:
        counts = self.context.transition_counts
        bonus = self.options.transition_weight * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        if not self.options.mask:
            return search(scores, bonus, np.ones_like(allowed.tags), self.options.width)
        bonus[:-1, :-1][~allowed.transitions] = -np.inf
        return search(scores, bonus, viable_tags(allowed, scores.lengths), self.options.width)


def search(scores: TagScores, bonus: Array, open_tags: Array, width: int) -> list[list[TagPath]]:
    """`bonus[previous, next]` has the start as its last row, and the end as its last column."""
    lengths, (count, longest, tag_count) = scores.lengths, open_tags.shape
    offsets = np.where(open_tags, 0, -np.inf)
    offsets[np.arange(count), lengths - 1] += bonus[:-1, -1]
    # Each hypothesis is kept as its rank before the step, times tag_count, plus its tag.
    choices = np.zeros((longest, count, width), dtype=np.int64)
    finals = np.full((count, width), -np.inf)
    active, totals = np.arange(count), np.zeros((count, 1))
    state, previous = scores.start(), None
    for position in range(longest):
        step, state = scores.step(state, position, previous)
        step = (step + bonus[-1 if previous is None else previous, :-1]).reshape(*totals.shape, tag_count)
        candidates = (step + totals[..., None] + offsets[active, position, None]).reshape(len(active), -1)
        best = np.argsort(-candidates, axis=1, kind="stable")[:, :width]
        totals = np.take_along_axis(candidates, best, axis=1)
        choices[position, active, : best.shape[1]], finals[active, : best.shape[1]] = best, totals
        going = np.flatnonzero(lengths[active] > position + 1)
        if len(going):
            rows = going[:, None] * step.shape[1] + best[going] // tag_count
            state, previous = scores.reorder(state, rows.ravel()), (best[going] % tag_count).ravel()
            active, totals = active[going], totals[going]
    return _traced(choices, finals, lengths, tag_count)


def _traced(choices: Array, finals: Array, lengths: Array, tag_count: int) -> list[list[TagPath]]:
    paths = np.zeros_like(choices)
    ranks = np.broadcast_to(np.arange(finals.shape[1]), finals.shape)
    for position in reversed(range(len(choices))):
        parents, paths[position] = np.divmod(np.take_along_axis(choices[position], ranks, axis=1), tag_count)
        ranks = np.where((position < lengths)[:, None], parents, ranks)
    rows = zip(paths.transpose(1, 2, 0).tolist(), finals.tolist(), lengths.tolist(), strict=True)
    return [
        [TagPath(tags[:length], total) for tags, total in zip(beam, totals, strict=True) if total > -np.inf]
        for beam, totals, length in rows
    ]
