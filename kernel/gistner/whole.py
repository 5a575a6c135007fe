"""Whole documents: each sentence of a body is tagged as a title, with the text around it as its body."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from gistner.documents import Document, Entity, Evidence, Section
from gistner.evidence import evidence_for
from gistner.sentences import sentence_spans

LONGEST_SENTENCE = 2000
_REACH = 1000  # characters of evidence on each side


@dataclass(frozen=True, slots=True)
class Sentence:
    source: Document
    start: int
    end: int
    section: Section | None = None

    def as_document(self) -> Document:
        source, body = self.source, self.source.body
        before, after = body[max(0, self.start - _REACH) : self.start], body[self.end : self.end + _REACH]
        around = f"{before}\n{after}" if before or after else ""
        return Document(
            body[self.start : self.end], around, source.id, (), source.metadata, place=source.place
        )

    def placed(self, entity: Entity) -> Entity:
        """An entity of `as_document`, at its offsets in the source's body."""
        name, number = (self.section.name, self.section.number) if self.section else (None, None)
        evidence = entity.evidence and evidence_for(entity.text, list(self._placed_evidence(entity)))
        start, end = entity.start + self.start, entity.end + self.start
        return Entity(start, end, entity.text, entity.label, "body", name, number, entity.score, evidence)

    def _placed_evidence(self, entity: Entity) -> Iterator[Evidence]:
        seam = min(self.start, _REACH)  # the line break that stands for the sentence
        for piece in entity.evidence:
            before = piece.start, min(piece.end, seam), self.start - seam
            after = max(piece.start, seam + 1), piece.end, self.end - seam - 1
            for start, end, shift in (before, after):
                if start < end:
                    yield Evidence(start + shift, end + shift, self.source.body[start + shift : end + shift])


def section_key(name: str) -> str:
    """Claims, claims and claim are one name."""
    return name.strip().lower().removesuffix("s")


def body_sentences(document: Document, sections: Collection[str] = ()) -> Iterator[Sentence]:
    """In order, and never across a section's edge. With `sections`, only those that lie in one of them."""
    wanted, body = set(map(section_key, sections)), document.body
    for start, end, covering in _stretches(document.sections, len(body)):
        if not wanted or any(section_key(section.name) in wanted for section in covering):
            innermost = min(covering, key=lambda section: section.end - section.start, default=None)
            for first, stop in sentence_spans(body[start:end]):
                for part in _parts(body, start + first, start + stop):
                    yield Sentence(document, *part, innermost)


def _stretches(sections: Collection[Section], length: int) -> Iterator[tuple[int, int, list[Section]]]:
    """The body cut at every section's edges, with the sections that cover each stretch."""
    waiting = sorted(sections, key=lambda section: -section.start)
    covering: list[Section] = []
    for start, end in pairwise(sorted({0, length, *(edge for s in sections for edge in (s.start, s.end))})):
        while waiting and waiting[-1].start == start:
            covering.append(waiting.pop())
        covering = [section for section in covering if section.end > start]
        yield start, end, covering


def _parts(body: str, start: int, end: int) -> Iterable[tuple[int, int]]:
    """A very long sentence, such as a claim, is divided at the strongest break that it offers."""
    while end - start > LONGEST_SENTENCE:
        limit = start + LONGEST_SENTENCE
        breaks = (
            body.rfind(mark, limit - LONGEST_SENTENCE // 2, limit) for mark in (*"\n；", "; ", ", ", *"， ")
        )
        cut = next((offset + 1 for offset in breaks if offset >= 0), limit)
        yield start, cut
        start = cut
    yield start, end
