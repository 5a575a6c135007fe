"""Finds given words in a text, never as a part of a longer spaced word."""

import re
from collections.abc import Iterable, Iterator

from gistner import WORD_CHARACTER, Span, fold_case

_inside_a_word = re.compile(f"(?<={WORD_CHARACTER}){WORD_CHARACTER}").match


def stands_alone(text: str, start: int, end: int) -> bool:
    return not _inside_a_word(text, start) and not _inside_a_word(text, end)


def occurrences(piece: str, text: str, tries: int | None = None) -> Iterator[int]:
    """Where `piece` stands alone, among the first `tries` places that hold it."""
    start = text.find(piece)
    for _ in range(tries or len(text)):
        if start < 0:
            return
        if stands_alone(text, start, start + len(piece)):
            yield start
        start = text.find(piece, start + len(piece))


class Matcher:
    """An Aho-Corasick automaton. Case is ignored, except that a word in capitals, such as US, must be so."""

    def __init__(self, words: Iterable[str]) -> None:
        import ahocorasick

        self._automaton = ahocorasick.Automaton()
        for word in words:
            key = fold_case(word)
            self._automaton.add_word(key, (*self._automaton.get(key, ()), word))
        self._automaton.make_automaton()

    def find_all(self, text: str) -> Iterator[tuple[Span, str]]:
        """Every match, nested and overlapping ones too, with the word as it was given."""
        for last, words in self._automaton.iter(fold_case(text)) if len(self._automaton) else ():
            span = Span(last + 1 - len(words[0]), last + 1)
            if stands_alone(text, *span):
                written = text[span.start : span.end]
                word = written if written in words else next((w for w in words if not w.isupper()), None)
                if word:
                    yield span, word

    def find_in_order(self, text: str) -> list[tuple[Span, str]]:
        """Every match from left to right, and the longer first of two that start together."""
        return sorted(self.find_all(text), key=lambda match: (match[0].start, -match[0].end))

    def find_longest(self, text: str) -> Iterator[tuple[Span, str]]:
        """From left to right, the longest match that overlaps no earlier one."""
        done = 0
        for span, word in self.find_in_order(text):
            if span.start >= done:
                done = span.end
                yield span, word
