"""A trained model labels unlabelled text for another to learn from, doubts included."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from gistner import (
    MAX_TITLE_LENGTH,
    Array,
    Chunk,
    Document,
    Entity,
    Model,
    Passage,
    Pipeline,
    RunGraph,
    body_sentences,
    fold_case,
)
from gistner_plugins.formats.files import replacing
from gistner_plugins.language.matching import occurrences
from gistner_plugins.runtimes.torch_runtime import TorchRuntime
from gistner_plugins.training.clauses import body_clauses
from gistner_plugins.training.dev_set import title_entities
from gistner_plugins.training.examples import Example, as_chunks
from gistner_plugins.training.precision import autocast
from gistner_plugins.training.settings import Settings

_LESSONS_A_FILE = 2048
_LEVELS = 255


class Teacher(NamedTuple):
    pipeline: Pipeline
    run: RunGraph
    bf16: bool = False


def as_teacher(model: Model, bf16: bool) -> Teacher:
    """In bf16, torch labels several times as fast as an exported transformer does in fp32."""
    pipeline = model.pipeline
    weights = model.manifest.weights(pipeline.encoder.context.folder)
    if model.runtime == "onnx" and bf16 and weights.safetensors:
        run = TorchRuntime().open(weights, pipeline.encoder, pipeline.tagger, torch.get_num_threads())
        return Teacher(pipeline, run, bf16)
    return Teacher(pipeline, model.run, bf16)


class Lesson(NamedTuple):
    """A title for the teacher to label, and the names known to be entities in its document."""

    title: Document
    known: Sequence[Entity] = ()


def lessons(documents: Iterable[Document], settings: Settings, most_a_body: int | None) -> Iterator[Lesson]:
    """Each unlabelled title, and each body's clauses or sentences. A body's own labels are never read."""
    rng = random.Random(settings.seed)
    for document in documents:
        if document.entities is None and document.title.strip():
            yield Lesson(document)
        bare = replace(document, entities=None)
        parts = (s.as_document() for s in body_sentences(bare)) if settings.whole else body_clauses(bare, rng)
        clauses = [part for part in parts if len(part.title) <= MAX_TITLE_LENGTH]
        if most_a_body and len(clauses) > most_a_body:
            clauses = rng.sample(clauses, most_a_body)
        known = title_entities(document)
        yield from (Lesson(clause, known) for clause in clauses)


def taught_examples(
    teacher: Teacher, student: Pipeline, pending: Iterator[Lesson], folder: Path
) -> Iterator[Example]:
    """The teacher's labels are kept in `folder`, since making them can take longer than the training."""
    folder.mkdir(exist_ok=True)
    for number, part in enumerate(iter(lambda: list(islice(pending, _LESSONS_A_FILE)), [])):
        path = folder / f"{number}.npz"
        if not path.exists():
            _label(teacher, [lesson.title for lesson in part], path)
        with np.load(path) as saved:
            tags, odds = saved["tags"], saved["odds"]
        start = 0
        for title, known in part:
            passage = student.prepare(title)
            rows = slice(start, start := start + len(passage.offsets))
            example = Example(passage, student.scheme.decode(tags[rows].tolist()), odds=odds[rows])
            yield with_known_names(example, known) if known else example


def _label(teacher: Teacher, titles: Sequence[Document], path: Path) -> None:
    passages = [teacher.pipeline.prepare(title) for title in titles]
    with autocast(teacher.bf16):
        predicted = teacher.pipeline.predict_softly(passages, teacher.run)
    tags = [
        tag
        for passage, (entities, _) in zip(passages, predicted, strict=True)
        for tag in teacher.pipeline.scheme.encode(_chunks(passage, entities), len(passage.offsets))
    ]
    odds: Array = np.rint(_LEVELS * np.concatenate([marginals for _, marginals in predicted]))
    with replacing(path) as stream:
        np.savez_compressed(stream, tags=np.array(tags, dtype=np.int16), odds=odds.astype(np.uint8))


def with_known_names(example: Example, known: Iterable[Entity]) -> Example:
    """A title's entity is one wherever its body repeats it, unless the teacher sees a longer name there."""
    passage, text = example.passage, fold_case(example.passage.text)
    mentions = [
        replace(entity, start=start, end=start + len(entity.text))
        for entity in known
        if len(entity.text) > 1
        for start in occurrences(fold_case(entity.text), text)
    ]
    if not mentions:
        return example
    assert example.odds is not None
    chunks, odds = list(example.chunks), example.odds.copy()
    for name in _chunks(passage, mentions):
        touched = [chunk for chunk in chunks if chunk.start < name.end and name.start < chunk.end]
        if all(name.start <= chunk.start and chunk.end <= name.end for chunk in touched):
            chunks = [name, *(chunk for chunk in chunks if chunk not in touched)]
            odds[name.start : name.end] = 0
    return example._replace(chunks=sorted(chunks), odds=odds)


def _chunks(passage: Passage, entities: Sequence[Entity]) -> list[Chunk]:
    return as_chunks(passage.text, entities, "", lambda _: None) if entities else []
