"""More titles to learn from: runs of a body's clauses, each with the text around it as its body."""

import random
import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from gistner import Document, Entity, position_offsets

_clause_break = re.compile(r"[，。；！？\n]+|[.;!?]+(?:\s+|$)")
_HEADLINE_POSITIONS = (6, 24)
_BODY_REACH = 1000


def has_labelled_body(document: Document) -> bool:
    return any(entity.field == "body" for entity in document.entities or ())


def body_clauses(document: Document, rng: random.Random) -> Iterator[Document]:
    """Headlines often run their clauses together, so a Chinese comma is kept, dropped or made a space."""
    entities = sorted((e for e in document.entities or () if e.field == "body"), key=lambda e: e.start)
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
            yield replace(document, title=title, body=around, sections=(), entities=found, untitled=False)
        title, found, first = "", [], start
