"""Words with their parts of speech: jieba's for Chinese, and a rule for scripts that write spaces."""

import re
import unicodedata
from typing import NamedTuple

from gistner import FUNCTION_WORDS, WORD_CHARACTER

SPACED_WORD = "eng"
"""jieba's tag for a word in another script. No tagger reads those, so they all count as nouns."""
FUNCTION_WORD = "function"

_CHINESE_FUNCTION_TAGS = ("c", "e", "p", "r", "u", "y")  # conjunctions, particles, pronouns and the like

_runs = re.compile(rf"({WORD_CHARACTER}++)|((?:(?!{WORD_CHARACTER})[^\W_])++)").findall


class Word(NamedTuple):
    text: str
    part: str

    @property
    def key(self) -> str:
        return self.text.lower()

    @property
    def is_noun(self) -> bool:
        return self.part.startswith("n") or self.part == SPACED_WORD


def word_key(text: str) -> str:
    """The spelling in which a text holds the keys of its words."""
    return unicodedata.normalize("NFKC", text).lower()


def split_words(text: str) -> list[Word]:
    """Punctuation is left out, and full-width letters and digits become half-width."""
    import rjieba

    words: list[Word] = []
    for spaced, chinese in _runs(unicodedata.normalize("NFKC", text)):
        if chinese:
            words += map(Word._make, rjieba.tag(chinese))
        else:
            words.append(Word(spaced, _spaced_part(spaced)))
    return words


def content_words(text: str) -> list[str]:
    return [
        word.key
        for word in split_words(text)
        if word.part != FUNCTION_WORD
        and (word.part == SPACED_WORD or word.part[0] not in _CHINESE_FUNCTION_TAGS)
    ]


def _spaced_part(word: str) -> str:
    if word.isdigit():
        return "m"
    is_acronym = len(word) > 1 and word.isupper()  # US, WHO
    return FUNCTION_WORD if word.lower() in FUNCTION_WORDS and not is_acronym else SPACED_WORD
