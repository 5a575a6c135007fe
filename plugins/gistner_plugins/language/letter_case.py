"""Finds the places in a text that best show the letter case of a title's words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gistner import FUNCTION_WORDS, fold_case, position_offsets

_LONGEST_PHRASE = 8  # positions
_MOST_VOTES = 64  # a phrase; it bounds the work on a repetitive body
_OPENERS = frozenset('"“‘`:—–')
_MINOR = FUNCTION_WORDS | {"amid", "near", "bin", "del", "der", "van", "von", "com"}  # low in Title Case too
_Phrase = tuple[str, ...]


class Witness(NamedTuple):
    """A title's word in one of the sentences, within a phrase that the two share."""

    spelling: str
    opens: bool
    """Its capital may be only that of the start of a sentence or quotation."""
    embedded: bool
    """It has its capital as a part of some longer name, which the title does not share."""
    sentence: int
    first: int
    stop: int
    """`first` and `stop` are the phrase's, in the sentence's positions."""

    @property
    def doubtful(self) -> bool:
        return self.opens or self.embedded


def words_of(text: str) -> list[str]:
    return [text[start:end] for start, end in position_offsets(text)]


def is_sentence_case(words: Sequence[str]) -> bool:
    """Whether capitals mark the names: there are some, but a word that Title Case would raise has none."""
    return not "".join(words).islower() and any(
        word.islower() and word.isalpha() and len(word) > 2 and word not in _MINOR and before != "-"
        for before, word in zip(["", *words], words, strict=False)
    )


def witnesses(title: Sequence[str], sentences: Iterable[Sequence[str]]) -> list[Witness | None]:
    """One for each word that recurs: its commonest spelling, in the longest phrase of the title that does."""
    folded = tuple(map(fold_case, title))
    places = _places({phrase for first in range(len(title)) for phrase in _phrases(folded, first)}, sentences)

    @cache
    def commonest(phrase: _Phrase, offset: int) -> Witness:
        found = [_witness(*place, len(phrase), offset) for place in places[phrase][:_MOST_VOTES]]
        votes = Counter(witness.spelling for witness in found if not witness.doubtful)
        if phrase[offset] in FUNCTION_WORDS and len(phrase[offset]) > 1:
            votes[phrase[offset].upper()] *= len(found)  # one WHO or US outweighs every pronoun
        return max(
            found, key=lambda witness: (not witness.doubtful, votes[witness.spelling], not witness.opens)
        )

    def best(index: int) -> Witness | None:
        # "in new" says nothing of "new", so only the other words of a phrase count.
        candidates = [
            (sum(word.isalnum() and word not in FUNCTION_WORDS for word in phrase), phrase, index - first)
            for first in range(max(0, index + 1 - _LONGEST_PHRASE), index + 1)
            for phrase in _phrases(folded, first)
            if first + len(phrase) > index and phrase in places
        ]
        ranked = ((max(weight, 1), -len(phrase), commonest(phrase, at)) for weight, phrase, at in candidates)
        return max(ranked, key=lambda item: item[:2], default=(0, 0, None))[2]

    return [best(index) if word.upper() != word.lower() else None for index, word in enumerate(title)]


def _witness(sentence: int, words: Sequence[str], first: int, length: int, offset: int) -> Witness:
    at, stop = first + offset, first + length
    word = words[at]
    before, after = _name_beside(words, at, -1), _name_beside(words, at, 1)
    opens = at == 0 or words[at - 1] in _OPENERS
    # Capitals within a word, or on a name that the title shares, are the word's own.
    shared = any(beside is not None and first <= beside < stop for beside in (before, after))
    plain = word.istitle() and not shared
    embedded = before is not None or after is not None
    opens = opens and (word.isupper() or (plain and not embedded))  # a dateline is in capitals
    return Witness(word, opens, plain and embedded, sentence, first, stop)


def _name_beside(words: Sequence[str], at: int, step: int) -> int | None:
    """The index of the next word that way, past any "of", if it has a capital."""
    at += step * (2 if words[at + step : at + step + 1] == ["of"] else 1)
    named = 0 <= at < len(words) and words[at][0].isupper() and words[at].lower() not in FUNCTION_WORDS
    return at if named else None


def _phrases(words: _Phrase, first: int) -> Iterator[_Phrase]:
    return (words[first:stop] for stop in range(first + 1, min(first + _LONGEST_PHRASE, len(words)) + 1))


def _places(
    phrases: set[_Phrase], sentences: Iterable[Sequence[str]]
) -> dict[_Phrase, list[tuple[int, Sequence[str], int]]]:
    places = defaultdict(list)
    for number, words in enumerate(sentences):
        folded = tuple(map(fold_case, words))
        for first in range(len(words)):
            for phrase in _phrases(folded, first):
                if phrase not in phrases:
                    break
                places[phrase].append((number, words, first))
    return places
