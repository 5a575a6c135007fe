"""Selectors that take sentences as they come."""

from collections.abc import Iterable
from itertools import islice

from pydantic import Field

from gistner import Document, Options, Selector, Span, sentence_spans


class SentenceOptions(Options):
    sentences: int = Field(5, ge=1, description="Key sentences, at most")


class FirstSelector(Selector):
    options: SentenceOptions

    def select(self, document: Document) -> Iterable[Span]:
        return islice(sentence_spans(document.body), self.options.sentences)


class BodySelector(Selector):
    def select(self, document: Document) -> Iterable[Span]:
        return sentence_spans(document.body)
