"""A softmax tagger for weights that may not keep to the model's scheme."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gistner import Array, Arrays, Chunk, Lattice, RunGraph
from gistner_plugins.taggers.lattice import SoftmaxTagger


class LenientTagger(SoftmaxTagger):
    """Scores each tag by the chance that it is right once the network's tags are read leniently.

    Two neighbours are of one entity if the second's tag may continue the first's. Otherwise they are
    apart, and no sequence is illegal. That one rule reads BIO, IOB1, IOE, IO and BIOES alike, which
    matters because BIO and IOB1 have the same tag names.
    """

    @cached_property
    def _roles(self) -> Array:
        """`[role, tag, tag]`: what each tag becomes when it is first, inner, last or alone in an entity."""
        scheme = self.context.scheme
        chunks = ([Chunk(0, 3, tag[2:]), Chunk(3, 4, tag[2:])] if tag != "O" else [] for tag in scheme.tags)
        roles: Array = np.eye(len(scheme.tags))[np.array([scheme.encode(pair, 4) for pair in chunks]).T]
        return roles

    def score(self, run: RunGraph, inputs: Arrays) -> Lattice:
        lattice, scheme = super().score(run, inputs), self.context.scheme
        real = np.arange(lattice.emissions.shape[1]) < lattice.lengths[:, None]
        chances = np.exp(lattice.emissions, dtype=np.float64) * real[..., None]
        continues = scheme.can_follow & ~scheme.can_start

        # The chance that each tag joins its neighbour. Positions that are read from one sub-word always do.
        tied = inputs.get("tied", np.zeros_like(real))[:, 1:, None]
        back, on = np.zeros_like(chances), np.zeros_like(chances)
        back[:, 1:] = np.where(tied, 1, chances[:, :-1] @ continues)
        on[:, :-1] = np.where(tied, 1, chances[:, 1:] @ continues.T)
        shares = ((1 - back) * on, back * on, back * (1 - on), (1 - back) * (1 - on))
        read = np.sum([(chances * s) @ role for s, role in zip(shares, self._roles, strict=True)], axis=0)
        return replace(lattice, emissions=np.log(np.maximum(read, 1e-30)))
