"""More titles to learn from: clauses of labelled bodies, other names, and titles without their body."""

import random
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gistner import Chunk, Document, Entity, Passage, position_offsets
from gistner_plugins.training.examples import Example
from gistner_plugins.training.settings import Settings

_clause_break = re.compile(r"[，。；！？\n]+|[.;!?]+(?:\s+|$)")
_HEADLINE_POSITIONS = (6, 24)
_BODY_REACH = 1000


def body_clauses(document: Document, rng: random.Random) -> Iterator[Document]:
    """Runs of clauses as headlines, each with the text around it as its body.

    A body counts as labelled when it has an entity. Headlines often run their clauses together, so
    the punctuation between Chinese clauses is kept, dropped or turned into a space.
    """
    entities = sorted((e for e in document.entities or () if e.field == "body"), key=lambda e: e.start)
    if not entities:
        return
    body, starts = document.body, [entity.start for entity in entities]
    inside = {offset for entity in entities for offset in range(entity.start, entity.end)}
    breaks = [
        match.span() for match in _clause_break.finditer(body) if inside.isdisjoint(range(*match.span()))
    ]
    title, found = "", list[Entity]()
    first = start = 0
    for end, following in [*breaks, (len(body), len(body))]:
        shift = len(title) - start
        for entity in entities[bisect_left(starts, start) : bisect_left(starts, end)]:
            found.append(replace(entity, start=entity.start + shift, end=entity.end + shift, field="title"))
        title += body[start:end]
        mark, start = body[end:following], following
        if (
            "，" in mark
            and "\n" not in mark
            and len(position_offsets(title)) < rng.randint(*_HEADLINE_POSITIONS)
        ):
            title += rng.choice(
                (mark, " ") if title[-1:].isascii() or title[-1:].isdigit() else (mark, " ", "")
            )
            continue
        if title.strip():
            around = f"{body[max(0, first - _BODY_REACH) : first]}\n{body[start : start + _BODY_REACH]}"
            yield Document(title, around, document.id, entities=found, place=document.place)
        title, found, first = "", [], start


class Augmenter:
    """Varies the examples anew for each epoch, without selecting their gists again."""

    def __init__(self, examples: Sequence[Example], settings: Settings) -> None:
        self._settings = settings
        names = defaultdict(set)
        for passage, chunks, _ in examples:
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
        passage, chunks, weight = example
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
        gist = [replace(piece, text=piece.text.replace(old, in_body)) for piece in passage.gist]
        return Example(replace(passage, text=text, offsets=offsets, gist=gist), moved, weight)

    def _needing_the_body(self, name: str, label: str, rng: random.Random) -> tuple[str, str]:
        """A name for the title, and its form in the body. A memorised name needs no evidence."""
        if len(name) > 1 and rng.random() < self._settings.invent_names:
            name = rng.choice(self._names[label])[0] + name[1:]
        if len(name) > 2 and name[-1] in self._settings.optional_suffixes:
            return name[:-1], name
        return name, name


def _span(passage: Passage, chunk: Chunk) -> tuple[int, int]:
    return passage.offsets[chunk.start][0], passage.offsets[chunk.end - 1][1]
