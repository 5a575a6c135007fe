"""Labelled bodies as training data: each sentence becomes a title."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace

from gistner import Document, InputError, Sentence, body_sentences, missing_title
from gistner_plugins.training.dev_set import title_entities


def as_titles(documents: Iterable[Document], whole: bool) -> list[Document]:
    titles = []
    for document in documents:
        if document.untitled and not whole:
            raise InputError(missing_title(document), document.place)
        if not whole or document.title:
            titles.append(document)
        # Under a title, a body with no entity at all is far more often unlabelled than empty.
        if whole and (not document.title or len(title_entities(document)) < len(document.entities or ())):
            titles += _labelled_sentences(document)
    return titles


def _labelled_sentences(document: Document) -> Iterator[Document]:
    """Sentences that one entity runs across stay together."""
    entities = sorted((e for e in document.entities or () if e.field == "body"), key=lambda e: e.start)
    starts = [entity.start for entity in entities]
    spans: list[list[int]] = []
    taken = reach = 0
    for sentence in body_sentences(document):
        if reach <= sentence.start:
            spans.append([sentence.start, sentence.end])
        first, taken = taken, bisect_left(starts, sentence.end)
        reach = max([reach, sentence.end, *(entity.end for entity in entities[first:taken])])
        spans[-1] = [min([spans[-1][0], *starts[first:taken]]), reach]
    for start, end in spans:
        inside = entities[bisect_left(starts, start) : bisect_left(starts, end)]
        moved = [replace(e, start=e.start - start, end=e.end - start, field="title") for e in inside]
        yield replace(Sentence(document, start, end).as_document(), entities=moved)
