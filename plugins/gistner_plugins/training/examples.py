"""Gold entities as tag sequences."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gistner import (
    Array,
    Arrays,
    Chunk,
    Document,
    Entity,
    InputError,
    Passage,
    Pipeline,
    Scheme,
    position_offsets,
)
from gistner_plugins.taggers.lattice import SoftmaxTagger
from gistner_plugins.training.dev_set import title_entities

UNMARKED = "unmarked"


class Example(NamedTuple):
    passage: Passage
    chunks: Sequence[Chunk]
    weight: float = 1.0
    odds: Array | None = None
    """`[position, tag]`: a teacher's weights for the tags. A row of zeros leaves it to `chunks`."""
    unmarked: tuple[str, ...] = ()
    """Labels that may stand where `chunks` has nothing."""


def title_chunks(document: Document) -> list[Chunk]:
    return as_chunks(document.title, title_entities(document), document.place, lambda _: None)


def unmarked_labels(document: Document, pipeline: Pipeline) -> tuple[str, ...]:
    """The labels that a document's annotators did not look for."""
    labels = document.metadata.get(UNMARKED) or []
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise InputError(f'"{UNMARKED}" must be a list of labels, such as ["LOC"]', document.place)
    if labels and not isinstance(pipeline.tagger, SoftmaxTagger):
        raise InputError(
            f'"{UNMARKED}" needs the softmax tagger. Add --set tagger.name=softmax', document.place
        )
    return tuple(labels)


def check_labels(document: Document, warn: Callable[[str], None], with_body: bool) -> None:
    """Warn of each entity that tags cannot express."""
    for field in ("title", "body")[: 1 + with_body]:
        if entities := [entity for entity in document.entities or () if entity.field == field]:
            as_chunks(getattr(document, field), entities, document.place, warn)


def as_chunks(text: str, entities: Iterable[Entity], place: str, warn: Callable[[str], None]) -> list[Chunk]:
    """An entity that cuts a word grows to hold it; of two that overlap, the longer stays."""
    offsets = position_offsets(text)
    starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
    chunks: list[Chunk] = []
    taken: set[int] = set()
    for entity in sorted(dict.fromkeys(entities), key=lambda entity: entity.start - entity.end):
        first, stop = bisect_right(ends, entity.start), bisect_left(starts, entity.end)
        named = located(entity, place)
        if first >= stop or not taken.isdisjoint(range(first, stop)):
            cause = "is invisible" if first >= stop else "overlaps another entity"
            warn(f"{named} {cause}, so training leaves it out")
            continue
        if (whole := text[starts[first] : ends[stop - 1]]) != entity.text.strip():
            warn(f"{named} is part of a word, so training uses {whole!r}")
        chunks.append(Chunk(first, stop, entity.label))
        taken.update(range(first, stop))
    return sorted(chunks)


def located(entity: Entity, place: str) -> str:
    return f"{place}: {entity.text!r} at {entity.start}..{entity.end} of the {entity.field}"


def count_transitions(sequences: Iterable[Sequence[int]], scheme: Scheme) -> Array:
    edge = len(scheme.tags)
    counts = np.zeros((edge + 1, edge + 1), dtype=np.int64)
    for tags in sequences:
        if tags:
            np.add.at(counts, ([edge, *tags], [*tags, edge]), 1)
    return counts


def tag_matrix(examples: Sequence[Example], scheme: Scheme) -> Array:
    length = max(len(example.passage.offsets) for example in examples)
    return np.array([scheme.encode(example.chunks, length) for example in examples], dtype=np.int64)


def soft_targets(examples: Sequence[Example], tags: Array, scheme: Scheme) -> Arrays:
    """What a batch says beyond its tags, for a tagger that can use it."""
    targets: Arrays = {}
    if any(example.odds is not None for example in examples):
        targets["odds"] = np.zeros((*tags.shape, len(scheme.tags)), dtype=np.uint8)
        for row, example in zip(targets["odds"], examples, strict=True):
            if example.odds is not None:
                row[: len(example.odds)] = example.odds
    if any(example.unmarked for example in examples):
        targets[UNMARKED] = np.array([[tag[2:] in e.unmarked for tag in scheme.tags] for e in examples])
    return targets
