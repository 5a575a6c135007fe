"""What goes in and what comes out. Every offset counts code points of the text as given."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Field = Literal["title", "body"]


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Section:
    """A named part of a body. `number` tells parts of one name apart, such as a patent's claims."""

    name: str
    start: int
    end: int
    number: int | None = None


@dataclass(frozen=True, slots=True)
class Evidence:
    """A piece of the body that the model read."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Entity:
    """`text` is `[start:end]` of the whole field, also when the entity lies in a section."""

    start: int
    end: int
    text: str
    label: str
    field: Field = "title"
    section: str | None = None
    section_number: int | None = None
    score: float = 1.0
    evidence: tuple[Evidence, ...] = ()


@dataclass(frozen=True, slots=True)
class Document:
    """`entities` holds gold labels, or None when unlabelled. `place` locates it in messages."""

    title: str
    body: str = ""
    id: str = ""
    sections: Sequence[Section] = ()
    metadata: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    entities: Sequence[Entity] | None = None
    place: str = dataclasses.field(default="", compare=False)
    untitled: bool = False
    """It came with a body alone, so it can only be tagged whole."""


@dataclass(frozen=True, slots=True)
class Result:
    """One document's entities, or its `error` and whether the input or a plugin caused it."""

    document: Document = dataclasses.field(repr=False)
    entities: list[Entity]
    fingerprint: str = ""
    error: str | None = None
    error_kind: Literal["input", "plugin"] | None = None

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def title(self) -> str:
        return self.document.title

    @property
    def metadata(self) -> Mapping[str, Any]:
        return self.document.metadata
