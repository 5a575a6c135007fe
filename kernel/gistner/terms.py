"""A document's entities without their repeats."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from gistner.documents import Entity

_gaps = re.compile(r"[\s\-‐‑–]+").sub
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"))


@dataclass(frozen=True, slots=True)
class Term:
    """`text` and `label` are those of most of its mentions, and `score` is the highest."""

    text: str
    label: str
    count: int
    score: float
    sections: tuple[str, ...]
    claims: tuple[int, ...]


def term_list(entities: Iterable[Entity]) -> list[Term]:
    """The most frequent first. Case, hyphens and an English plural do not tell terms apart."""
    keyed = [(_key(entity.text), entity) for entity in entities]
    keys = {key for key, _ in keyed}
    groups = defaultdict(list)
    for key, entity in keyed:
        singulars = (key.removesuffix(ending) + stem for ending, stem in _PLURALS if key.endswith(ending))
        groups[next((s for s in singulars if s in keys and len(s) > 2), key)].append(entity)
    return sorted(map(_term, groups.values()), key=lambda term: -term.count)


def _key(text: str) -> str:
    """Very short words keep their case, as in Co and CO."""
    words = _gaps(" ", unicodedata.normalize("NFKC", text)).split()
    return " ".join(word if len(words) == 1 and len(word) < 3 else word.casefold() for word in words)


def _term(mentions: list[Entity]) -> Term:
    claims = (m.section_number for m in mentions if m.section == "claims")
    return Term(
        text=Counter(" ".join(m.text.split()) for m in mentions).most_common(1)[0][0],
        label=Counter(m.label for m in mentions).most_common(1)[0][0],
        count=len(mentions),
        score=max(m.score for m in mentions),
        sections=tuple(dict.fromkeys(m.section or m.field for m in mentions)),
        claims=tuple(sorted({number for number in claims if isinstance(number, int)})),
    )
