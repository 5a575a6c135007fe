"""Gathers one patent's text from the events of an XML parser: USPTO (2005 on), EPO or ST.36."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from gistner import MAX_BODY_LENGTH, Document, InputError, Section, as_document

ROOTS = frozenset(
    [
        "us-patent-grant",
        "us-patent-application",
        "ep-patent-document",
        "patent-document",
        "wo-patent-document",
    ]
)
SECTIONS = ("abstract", "description", "claims")

_NUMBER = ("country", "doc-number", "kind")
_NOT_PROSE = frozenset(["tables", "table", "maths", "math", "chemistry", "invention-title"])
# No XML text can hold a NUL, so it marks a paragraph's edge. Other tags, such as <sub>, lie inside words.
_EDGES = dict.fromkeys(["p", "heading", "li", "dd"], "\0") | dict.fromkeys(
    ["claim-text", "br", "dt", "img", *_NOT_PROSE], " "
)
_leading_number = re.compile(r"\d{0,6}").match


@dataclass
class _Part:
    name: str
    language: str
    number: int | None = None
    pieces: list[str] = field(default_factory=list)

    def text(self) -> str:
        paragraphs = (" ".join(paragraph.split()) for paragraph in "".join(self.pieces).split("\0"))
        return (" " if self.name == "title" else "\n\n").join(filter(None, paragraphs))


class Patent:
    """Keeps only the text that is wanted, so that a table or a sequence listing of any size costs nothing."""

    def __init__(self, attributes: Mapping[str, str], place: str) -> None:
        self.place = place
        self.path: list[str] = []
        """The open elements below the root."""
        self._attributes = attributes
        self._language = _language(attributes, "en")
        self._parts: list[_Part] = []
        self._open: _Part | None = None
        self._open_depth = self._ignored_depth = self._length = 0

    @property
    def number(self) -> str:
        """The publication number as the office prints it, such as US08930553B2."""
        stated = {part.name: part.text() for part in reversed(self._parts) if part.name in _NUMBER}
        fields = {**self._attributes, **stated}
        return "".join(fields.get(name, "") for name in _NUMBER) if fields.get("doc-number") else ""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        path = self.path
        path.append(tag)
        if self._ignored_depth:
            return
        if not self._open:
            if len(path) <= 4 and (part := self._part_starting(tag, attributes)):
                self._parts.append(part)
                self._open, self._open_depth = part, len(path)
        elif tag == "claim" and self._open.name == "claims":
            stated = _leading_number(attributes.get("num", "").strip())
            number = int(stated[0]) if stated and stated[0] else (self._open.number or 0) + 1
            self._open = _Part("claims", self._open.language, number)
            self._parts.append(self._open)
        elif tag in _EDGES:
            self._open.pieces.append(_EDGES[tag])
            self._ignored_depth = len(path) if tag in _NOT_PROSE and self._open.name != "title" else 0

    def _part_starting(self, tag: str, attributes: Mapping[str, str]) -> _Part | None:
        path, language = self.path, _language(attributes, self._language)
        if len(path) == 1:
            return _Part(tag, language) if tag in SECTIONS else None
        if tag == "invention-title" and len(path) == 2:
            return _Part("title", language)
        if tag == "B541" or (tag in _NUMBER and path[1] == "publication-reference"):
            return _Part(tag, language)
        if tag == "B542":  # the EPO's title, after its language
            named = self._parts and self._parts[-1].name == "B541"
            return _Part("title", self._parts[-1].text().lower() if named else language)
        return None

    def text(self, data: str) -> None:
        if self._open and not self._ignored_depth:
            self._open.pieces.append(data)
            self._length += len(data)
            if self._length > 10 * MAX_BODY_LENGTH:  # other languages and white space are yet to go
                raise InputError(
                    f"its text is far past the limit of {MAX_BODY_LENGTH:,} characters", self.place
                )

    def end(self) -> None:
        depth, tag = len(self.path), self.path.pop()
        if depth == self._ignored_depth:
            self._ignored_depth = 0
        elif depth == self._open_depth:
            self._open, self._open_depth = None, 0
        elif self._open and not self._ignored_depth and tag in _EDGES:
            self._open.pieces.append(_EDGES[tag])

    def document(self) -> Document:
        """The body is in one language, since a model reads one: English, if any section has it."""
        texts = [(part, text) for part in self._parts if (text := part.text())]
        prose = [(part, text) for part, text in texts if part.name in SECTIONS]
        titles = {part.language: text for part, text in reversed(texts) if part.name == "title"}
        languages = [part.language for part, _ in prose] or list(titles) or [self._language]
        language = next(choice for choice in ("en", self._language, *languages) if choice in languages)
        kept = [(part, text) for part, text in prose if part.language == language]
        sections, start = [], 0
        for part, text in kept:
            sections.append(Section(part.name, start, start + len(text), part.number))
            start += len(text) + 2
        metadata: dict[str, object] = {"publication_number": self.number, "language": language}
        names = {section.name for section in sections}
        if left_out := {part.name: part.language for part, _ in prose if part.name not in names}:
            metadata["left_out"] = left_out
        title = titles.get("en") or titles.get(language) or next(iter(titles.values()), "")
        body = "\n\n".join(text for _, text in kept)
        return as_document(Document(title, body, self.number, sections, metadata, place=self.place))


def _language(attributes: Mapping[str, str], default: str) -> str:
    return attributes.get("lang", "").strip().lower()[:2] or default
