"""Positions, the units that get one tag each: a Chinese character, a word or a punctuation mark."""

import re
from itertools import islice

_HAN = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_KANA = "\u3005\u3040-\u30ff\uff66-\uff9f"
_MARKS = "\u0300-\u036f\u3099\u309a\ufe00-\ufe0f"
_INVISIBLE = "\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"

HAN_CHARACTER = f"[{_HAN}]"
WORD_CHARACTER = rf"[^\W_{_HAN}{_KANA}]"
POSITION = rf"(?:(?:{WORD_CHARACTER}[{_MARKS}]*+)++|[^\s{_INVISIBLE}{_MARKS}][{_MARKS}]*+)"

_ENGLISH = """
    a about above across after again against all along also although am among an and another any are around
    as at be because been before being below between both but by can could did do does down during each
    either for from further had has have having he her here hers him his how however i if in into is it its
    may me might more most much must my neither no nor not now of off on once only onto or other our out
    over per s shall she should since so some such t than that the their them then there therefore these
    they this those though through thus to too toward towards under until up upon us versus very via vs was
    we were what when where whereas whether which while who whom whose why will with within without would
    yet you your
"""
FUNCTION_WORDS = frozenset(_ENGLISH.split())

_position = re.compile(POSITION)
_spaced_position = re.compile(rf"\s?{POSITION}")
_han = re.compile(HAN_CHARACTER)
_hiragana = re.compile("[\u3041-\u3096]")
_foreign_word = re.compile(rf"[^\W\d_{_HAN}]+")


def position_offsets(text: str, limit: int | None = None) -> list[tuple[int, int]]:
    return [match.span() for match in islice(_position.finditer(text), limit)]


def position_texts(text: str) -> list[str]:
    """The same positions as strings, each with the one white-space character before it, if any."""
    return _spaced_position.findall(text)


def fold_case(text: str) -> str:
    """Lower case that keeps every offset: İ is the one letter that `lower` makes longer."""
    return text.replace("İ", "i").lower()


def could_be_chinese(text: str) -> bool:
    """False only in plain cases: far more foreign words than Han characters, or Japanese grammar."""
    han = len(_han.findall(text))
    return len(_foreign_word.findall(text)) <= 4 * han and 5 * len(_hiragana.findall(text)) <= han
