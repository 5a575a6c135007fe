from collections.abc import Sequence

from gistner import Document, Entity, Pipeline, RunGraph, score_entities
from gistner_plugins.evaluation.reliability import judged


def title_entities(document: Document) -> list[Entity]:
    return [entity for entity in document.entities or () if entity.field == "title"]


def gold_entities(document: Document, whole: bool) -> Sequence[Entity]:
    return (document.entities or ()) if whole else title_entities(document)


class DevSet:
    """The dev documents, with their gists selected once."""

    def __init__(self, documents: Sequence[Document], pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.gold = [title_entities(document) for document in documents]
        self.passages = [pipeline.prepare(document) for document in documents]

    def predict(self, run: RunGraph) -> list[list[Entity]]:
        return self._pipeline.predict(self.passages, run)

    def outcomes(self, predicted: Sequence[Sequence[Entity]]) -> list[tuple[float, bool]]:
        return [outcome for pair in zip(self.gold, predicted, strict=True) for outcome in judged(*pair)]

    def f1(self, predicted: Sequence[Sequence[Entity]]) -> float:
        return score_entities(zip(self.gold, predicted, strict=True)).micro.f1
