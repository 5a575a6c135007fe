"""Selects the places where the body shows the letter case of the title's words."""

from gistner import Document, Selector, Span, position_offsets, sentence_spans
from gistner_plugins.language.letter_case import is_sentence_case, witnesses, words_of
from gistner_plugins.selectors.windows import merged_spans

_CONTEXT = 2  # positions on each side; they show whether a capital is the word's own


class CaseSelector(Selector):
    def select(self, document: Document) -> list[Span]:
        starts, sentences = [], []
        for start, end in sentence_spans(document.body):
            if is_sentence_case(words := words_of(document.body[start:end])):  # not a heading
                starts.append(Span(start, end))
                sentences.append(words)
        spans = []
        for witness in set(filter(None, witnesses(words_of(document.title), sentences))):
            start, end = starts[witness.sentence]
            offsets = position_offsets(document.body[start:end], limit=witness.stop + _CONTEXT)
            spans.append(Span(start + offsets[max(0, witness.first - _CONTEXT)][0], start + offsets[-1][1]))
        return merged_spans(spans)
