"""A corpus's statistics as TSNER's tables 1 to 3 give them, and its overlap with another."""

import hashlib
from collections import Counter
from collections.abc import Callable
from typing import Any

from gistner import Document, fold_case, position_offsets
from gistner_plugins.evaluation.mentions import name_of, recurs
from gistner_plugins.language.words import word_key
from gistner_plugins.training.dev_set import title_entities
from gistner_plugins.training.examples import check_labels, located, title_chunks


class Statistics:
    """Keeps no text but the entities' names, so a corpus need not fit in memory."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.labels: Counter[str] = Counter()
        self.body_labels: Counter[str] = Counter()
        self.names: Counter[str] = Counter()
        self.titles: Counter[bytes] = Counter()
        self.bodies: Counter[bytes] = Counter()
        self.longest = {"title": 0, "body": 0}

    def add(self, document: Document, warn: Callable[[str], None]) -> None:
        entities = list(dict.fromkeys(title_entities(document)))
        in_body = [entity for entity in document.entities or () if entity.field == "body"]
        check_labels(document, warn, with_body=True)
        for entity in document.entities or ():
            if entity.text != entity.text.strip():
                warn(
                    f"{located(entity, document.place)} has white space at its edge, so no model can match it"
                )
        positions, is_labelled = len(position_offsets(document.title)), document.entities is not None
        folded_body = fold_case(document.body)
        self.counts.update(
            documents=1,
            labelled=int(is_labelled),
            title_characters=len(document.title),
            body_characters=len(document.body),
            positions=positions,
            labelled_positions=positions * is_labelled,
            entity_positions=sum(chunk.end - chunk.start for chunk in title_chunks(document)),
            recurring=sum(recurs(entity, folded_body) for entity in entities),
        )
        self.labels.update(entity.label for entity in entities)
        self.body_labels.update(entity.label for entity in in_body)
        self.names.update(map(name_of, entities))
        for field, seen in (("title", self.titles), ("body", self.bodies)):
            text = getattr(document, field)
            self.longest[field] = max(self.longest[field], len(text))
            if squeezed := "".join(word_key(text).split()):
                seen[hashlib.sha256(squeezed.encode()).digest()] += 1

    def summary(self, training: Statistics | None = None) -> dict[str, Any]:
        """Rates lie between 0 and 1, and are None where there is nothing to take a rate of."""
        counts, entities = self.counts, self.labels.total()
        summary = {
            "documents": counts["documents"],
            "labelled_documents": counts["labelled"],
            "documents_with_a_body": self.bodies.total(),
            "repeated_titles": self.titles.total() - len(self.titles),
            "title_characters": counts["title_characters"],
            "mean_title_characters": _ratio(counts["title_characters"], counts["documents"]),
            "mean_title_positions": _ratio(counts["positions"], counts["documents"]),
            "longest_title": self.longest["title"],
            "mean_body_characters": _ratio(counts["body_characters"], counts["documents"]),
            "longest_body": self.longest["body"],
            "title_entities": entities,
            "body_entities": self.body_labels.total(),
            "entity_rate": _ratio(counts["entity_positions"], counts["labelled_positions"]),
            "entity_coverage": _ratio(counts["recurring"], entities),
            "labels": dict(self.labels.most_common()),
            "body_labels": dict(self.body_labels.most_common()),
        }
        if training:
            summary["overlap"] = {
                "titles": _shared(self.titles, training.titles),
                "bodies": _shared(self.bodies, training.bodies),
                "entities": _shared(self.names, training.names),
            }
        return summary


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _shared(counts: Counter[Any], other: Counter[Any]) -> int:
    return sum(count for key, count in counts.items() if key in other)
