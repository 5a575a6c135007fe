"""TSNER's noun overlap: the first sentences that share a noun with the title."""

from collections.abc import Iterable

from pydantic import Field

from gistner import Document, Span, sentence_spans
from gistner_plugins.language.words import split_words, word_key
from gistner_plugins.selectors.in_order import FirstSelector, SentenceOptions


class NounOptions(SentenceOptions):
    per_noun: int = Field(2, ge=1, description="Sentences that one noun may bring in")


class NounSelector(FirstSelector):
    options: NounOptions

    def select(self, document: Document) -> Iterable[Span]:
        room = dict.fromkeys(_nouns(document.title), self.options.per_noun)
        chosen: list[Span] = []
        for span in sentence_spans(document.body):
            if not room or len(chosen) == self.options.sentences:
                break
            sentence = document.body[span.start : span.end]
            # Searching is much cheaper than segmenting, and rules most sentences out.
            if any(map(word_key(sentence).__contains__, room)) and (shared := _nouns(sentence) & room.keys()):
                chosen.append(span)
                room = {noun: left for noun, old in room.items() if (left := old - (noun in shared))}
        return chosen or super().select(document)


def _nouns(text: str) -> set[str]:
    return {word.key for word in split_words(text) if word.is_noun}
