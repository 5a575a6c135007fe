"""What the patent benchmarks share."""

import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from gistner import Document, Entity, Model, Score, score_entities
from gistner_plugins.commands.labelled_data import LabelledData

SPARSE_CUT = "Function=Method,Material,System=Product"
USER_CUT = f"{SPARSE_CUT},Component=Product"

Tagged = Sequence[Sequence[Entity]]


def labelled_documents(path: Path, labels: str) -> list[Document]:
    return LabelledData(None, "utf-8", labels, whole=True).splits([path])[0]


def counts(documents: Sequence[Document], tagged: Tagged) -> list[tuple[int, int, int]]:
    """Each document's correct, predicted and gold entities."""
    scores = (
        score_entities([(d.entities or (), found)]).micro for d, found in zip(documents, tagged, strict=True)
    )
    return [(score.correct, score.predicted, score.gold) for score in scores]


def scores_by_label(documents: Sequence[Document], tagged: Tagged) -> dict[str, Score]:
    scores = score_entities((d.entities or (), found) for d, found in zip(documents, tagged, strict=True))
    return {**scores.by_label, "All": scores.micro}


def mean_cell(scores: Sequence[Score]) -> str:
    means = (statistics.fmean(getattr(s, name) for s in scores) for name in ("precision", "recall", "f1"))
    return " / ".join(f"{100 * mean:.1f}" for mean in means)


def word_count(documents: Iterable[Document]) -> int:
    return sum(len(f"{document.title} {document.body}".split()) for document in documents)


def tag_whole(model: Model, documents: Sequence[Document]) -> Tagged:
    return [result.entities for result in model.tag_many(documents, whole=True)]
