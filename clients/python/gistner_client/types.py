"""The same fields as gistner's own types. Offsets count code points, as Python's strings do."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Section:
    name: str
    start: int
    end: int
    number: int | None = None


@dataclass(frozen=True, slots=True)
class Document:
    title: str
    body: str = ""
    id: str = ""
    sections: Sequence[Section] = ()
    metadata: Mapping[str, Any] = dataclasses.field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Evidence:
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class Entity:
    start: int
    end: int
    text: str
    label: str
    field: str
    section: str | None
    section_number: int | None
    score: float
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True, slots=True)
class Result:
    id: str
    title: str
    entities: list[Entity]
    metadata: Mapping[str, Any]
    fingerprint: str
    error: str | None = None
    error_kind: str | None = None
