"""Rewrites an English title in sentence case, which is what cased checkpoints were trained on."""

import math
from collections.abc import Callable, Sequence

from gistner import FUNCTION_WORDS, fold_case, position_offsets, sentence_spans
from gistner_plugins.language.letter_case import Witness, is_sentence_case, witnesses, words_of

# Values of `Recaser._lean`.
_COMMON_WORD = 2  # below it lie court and bank, and above it Senate and Turkey
_EITHER_WAY = {False: (0.75, 1.3), True: (1.05, _COMMON_WORD)}  # by whether there is a body

_LONGEST_ACRONYM = 4
_INFLECTIONS = ("s", "ed", "ing")


class Recaser:
    """Where the gist is in doubt, a cased vocabulary decides: usual spellings have few and low ids."""

    def __init__(self, subwords: Callable[[str], list[int]]) -> None:
        self._subwords = subwords

    def restore(self, title: str, gist: Sequence[str]) -> str:
        """Every character keeps its offset."""
        words = words_of(title)
        if is_sentence_case(words):
            return title
        sentences = (piece[start:end] for piece in gist for start, end in sentence_spans(piece))
        mixed = not title.isupper() and not title.islower()
        spelt: list[str] = []
        guessed = set()
        for index, witness in enumerate(witnesses(words, map(words_of, sentences))):
            word = words[index]
            if word.upper() == word.lower() or (mixed and _is_deliberate(word, witness)):
                spelt.append(word)
            elif _is_initial(words, index):
                spelt.append(word.upper())
            elif witness:
                spelt.append(self._witnessed(witness, after_name=index > 0 and spelt[-1][0].isupper()))
            else:
                spelt.append(self._guessed(word, has_body=bool(gist)))
                guessed.add(index)
        self._join_names(spelt, guessed, has_body=bool(gist))
        if spelt and spelt[0].islower():
            spelt[0] = spelt[0].capitalize()

        characters = list(title)
        for (start, end), word in zip(position_offsets(title), spelt, strict=True):
            if len(word) == end - start:  # the capital of ß is SS
                characters[start:end] = word
        return "".join(characters)

    def _witnessed(self, witness: Witness, after_name: bool) -> str:
        word = witness.spelling
        lone_us = word == "us" and witness.stop == witness.first + 1
        minor = witness.embedded and word.lower() in FUNCTION_WORDS - {"may", "will"}  # as in The Times
        if witness.doubtful and after_name and word.istitle() and self._lean(word) < _COMMON_WORD:
            return fold_case(word)  # the High Court does not make a name of "Texas court"
        return (self._usual(word, word) or word) if witness.opens or lone_us or minor else word

    def _guessed(self, word: str, has_body: bool) -> str:
        lower = fold_case(word)
        usual = self._usual(word, word.upper())
        if usual:  # a body would have mentioned a name that is also a common word
            return lower if has_body and usual.istitle() and self._lean(word) < _COMMON_WORD else usual
        inflected = lower.endswith(_INFLECTIONS)
        if not word.isalpha() or (word.isupper() and len(word) <= _LONGEST_ACRONYM and not inflected):
            return word.upper()
        # An unknown common word is a stem with an ending, or a compound. A name falls into more pieces.
        small, capital = (len(self._subwords(spelling)) for spelling in (lower, lower.capitalize()))
        common = (small <= capital) if inflected else (small == 2 and small < capital + has_body)
        return lower if common else lower.capitalize()

    def _join_names(self, words: list[str], guessed: set[int], has_body: bool) -> None:
        """South and States are parts of a name beside Africa and United, and common words alone."""
        lowest, highest = _EITHER_WAY[has_body]
        doubtful = {
            index
            for index in guessed
            if lowest < self._lean(words[index]) < highest and fold_case(words[index]) not in FUNCTION_WORDS
        }
        named = doubtful | {index for index, word in enumerate(words) if word.istitle()}
        for index in doubtful:
            # A body that gave the first word of a name would have given the rest.
            in_name = index + 1 in named or (index - 1 in named and index - 1 in guessed)
            words[index] = words[index].capitalize() if in_name else fold_case(words[index])

    def _usual(self, word: str, other: str) -> str | None:
        """The commonest of its plain spellings and `other`, if the vocabulary has any."""
        lower = fold_case(word)
        if lower in FUNCTION_WORDS or len(lower) == 1:
            return "US" if lower == "us" else lower  # in a headline it is rarely the pronoun
        usual = min((lower, lower.capitalize(), other), key=self._rank)
        return usual if self._rank(usual) < math.inf else None

    def _lean(self, word: str) -> float:
        """Above 1 for a word that more often has a capital. NaN if the vocabulary cannot tell."""
        plain = word.isalpha() and len(word) > 1
        return self._rank(fold_case(word)) / self._rank(word.capitalize()) if plain else math.nan

    def _rank(self, spelling: str) -> float:
        ids = self._subwords(spelling)
        return ids[0] + 1 if len(ids) == 1 else math.inf


def _is_deliberate(word: str, witness: Witness | None) -> bool:
    """Spelt as Title Case would not spell it, like US, eBay and "of". IPod is the iPod of the body."""
    raised = witness and word.isalpha() and not word.isupper() and witness.spelling[1:] == word[1:]
    return word.islower() or not (word.istitle() or raised)


def _is_initial(words: Sequence[str], index: int) -> bool:
    """As in U.S. and George W. Bush, but not at the end of "Obama's."."""
    before, after = ("".join(words[at : at + 1]) for at in (index - 1, index + 1))
    return len(words[index]) == 1 and before not in ("'", "’") and "." in (before, after)
