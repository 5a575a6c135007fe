from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from gistner import Document, Selector, Span, sentence_spans
from gistner_plugins.selectors.in_order import SentenceOptions


class SimilaritySelector(Selector):
    """Takes the sentences that are most like the title, and keeps them in the body's order."""

    options: SentenceOptions

    @abstractmethod
    def similarities(self, title: str, sentences: Sequence[str]) -> Sequence[float]: ...

    def select(self, document: Document) -> list[Span]:
        spans = list(sentence_spans(document.body))
        if len(spans) <= self.options.sentences:
            return spans
        scores = self.similarities(document.title, [document.body[start:end] for start, end in spans])
        best = np.argsort(np.negative(scores), kind="stable")[: self.options.sentences]
        return [spans[index] for index in sorted(best)]
