"""Variations of the examples: other names, and titles without their body."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gistner import Chunk, Passage, position_offsets
from gistner_plugins.training.examples import Example
from gistner_plugins.training.settings import Settings


class Augmenter:
    """Varies the examples anew for each epoch, without selecting their gists again."""

    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._settings = settings
        names = defaultdict(set)
        for passage, chunks, *_ in examples:
            for chunk in chunks:
                names[chunk.label].add(passage.text[slice(*_span(passage, chunk))])
        self._names = {label: sorted(texts) for label, texts in names.items()}

    def vary(self, example: Example, rng: random.Random) -> Example:
        if example.chunks and rng.random() < self._settings.swap_entities:
            example = self._with_another_name(example, rng)
        if rng.random() < self._settings.drop_body:
            example = example._replace(passage=Passage(example.passage.text, example.passage.offsets))
        return example

    def _with_another_name(self, example: Example, rng: random.Random) -> Example:
        passage, chunks, odds = example.passage, example.chunks, example.odds
        chosen = rng.choice(chunks)
        start, end = _span(passage, chosen)
        old = passage.text[start:end]
        in_body = new = rng.choice(self._names[chosen.label])
        if any(old in piece.text for piece in passage.gist):
            new, in_body = self._needing_the_body(new, chosen.label, rng)
        text = passage.text[:start] + new + passage.text[end:]
        offsets = position_offsets(text)
        growth = len(position_offsets(new)) - (chosen.end - chosen.start)
        if len(offsets) != len(passage.offsets) + growth:
            return example  # the new name fused with a neighbouring word
        moved = [
            Chunk(
                c.start + growth * (c.start > chosen.start), c.end + growth * (c.end >= chosen.end), c.label
            )
            for c in chunks
        ]
        # A title's first word has a capital that it lacks in the body.
        spelling = old if any(old in piece.text for piece in passage.gist) else old.lower()
        gist = [replace(piece, text=piece.text.replace(spelling, in_body)) for piece in passage.gist]
        if odds is not None:
            certain = np.zeros((chosen.end - chosen.start + growth, odds.shape[1]), odds.dtype)
            odds = np.concatenate([odds[: chosen.start], certain, odds[chosen.end :]])
        passage = replace(passage, text=text, offsets=offsets, gist=gist)
        return example._replace(passage=passage, chunks=moved, odds=odds)

    def _needing_the_body(self, name: str, label: str, rng: random.Random) -> tuple[str, str]:
        """A name for the title, and its form in the body. A memorised name needs no evidence."""
        if len(name) > 1 and rng.random() < self._settings.invent_names:
            name = rng.choice(self._names[label])[0] + name[1:]
        if len(name) > 2 and name[-1] in self._settings.optional_suffixes:
            return name[:-1], name
        return name, name


def _span(passage: Passage, chunk: Chunk) -> tuple[int, int]:
    return passage.offsets[chunk.start][0], passage.offsets[chunk.end - 1][1]
