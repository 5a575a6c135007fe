"""Exact-match precision, recall and F1: an entity is right when its field, span and label all are."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from gistner.documents import Entity


@dataclass(frozen=True)
class Score:
    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return self.correct / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 2 * self.correct / (self.predicted + self.gold) if self.correct else 0.0


@dataclass(frozen=True)
class Scores:
    micro: Score
    by_label: dict[str, Score]


def score_entities(documents: Iterable[tuple[Iterable[Entity], Iterable[Entity]]]) -> Scores:
    """Score one (gold, predicted) pair a document."""
    correct, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
    for pair in documents:
        wanted, found = ({(e.label, e.field, e.start, e.end) for e in entities} for entities in pair)
        for counts, keys in ((correct, wanted & found), (predicted, found), (gold, wanted)):
            counts.update(key[0] for key in keys)
    by_label = {
        label: Score(correct[label], predicted[label], gold[label]) for label in sorted(gold | predicted)
    }
    return Scores(Score(correct.total(), predicted.total(), gold.total()), by_label)
