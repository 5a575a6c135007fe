"""Splits Chinese and English text into sentences, in one pass."""

import re
from collections.abc import Iterator

from gistner.documents import Span
from gistner.text import FUNCTION_WORDS

_PAIRS = zip("“「『《（", "”」』》）", strict=True)
_LONGEST_QUOTATION = 100  # a longer one is split like any text, and so is what follows a stray mark
_QUOTED = "|".join(f"{left}[^{left}{right}\\n]{{1,{_LONGEST_QUOTATION}}}+{right}" for left, right in _PAIRS)
_marks = re.compile(
    rf"(?P<quoted>{_QUOTED})|(?P<stop>[。！？!?.]++)[”’」』）\"')\]]*+|(?P<line>[\n\r\u2028\u2029]\s*+)"
).finditer
_next_word = re.compile(r"(\s*+)(\w{1,20}|\S?)").match
_list_number = re.compile(r"\s{0,4}\d{1,3}\.").fullmatch
_last_word = re.compile(r"[A-Za-z.]*$").search

# These lead into a name or a number, so they never end a sentence.
_LEADING = """
    approx ca capt cf col dr e.g eq fig figs gen gov i.e lt messrs mr mrs ms mt prof ref rep rev sen sgt st
    v viz vol vs
"""
# These end one only before a word that commonly opens a sentence, and so do initials and U.S.
_TRAILING = """
    al apr aug ave bros co corp dec dept etc feb inc jan jr jul jun ltd mar no nos nov oct pp sep sept sp spp
    sr univ
"""
_leading, _trailing = frozenset(_LEADING.split()), frozenset(_TRAILING.split())
# Patents' references, as in FIG. 2, U.S. Pat. No. 1 and 5 wt. %. Elsewhere these are words.
_reference = re.compile(r"(?:figs?|pat|appl?|pub|ser|wt) (?:\d\w*|%|nos?|appl?|pub|publ\w+|ser)").fullmatch
_initials = re.compile(r"(?:[A-Za-z]{1,2}\.)+[A-Za-z]|[A-Z]").fullmatch


def sentence_spans(text: str) -> Iterator[Span]:
    """Each sentence, without the white space around it."""
    start = 0
    for mark in _marks(text):
        if _ends_a_sentence(text, mark) and not _list_number(text, start, mark.end()):
            yield from _trimmed(text, start, mark.end())
            start = mark.end()
    yield from _trimmed(text, start, len(text))


def _ends_a_sentence(text: str, mark: re.Match[str]) -> bool:
    following = _next_word(text, mark.end())
    assert following  # the pattern also matches nothing
    space, word = following.groups()
    continues = word[:1].islower() or word in (",", "，", "、", ";", "；")
    if mark["line"]:
        return not continues or mark["line"].count("\n") > 1  # English is often wrapped by hand
    if quoted := mark["quoted"]:
        if quoted[0] == "《" or quoted[-2] not in "。！？!?." or continues:
            return False
        is_speech = text[mark.start() - 1 : mark.start()] in ("：", ":")
        return quoted[-2] == "。" or is_speech or bool(space) or word == quoted[0]
    stop = mark["stop"]
    if not stop.isascii():
        return True
    if continues or not space:
        return not continues and "." not in stop and "一" <= word[:1] <= "鿿"
    return stop != "." or not _is_abbreviated(text[max(0, mark.start() - 20) : mark.start()], word)


def _is_abbreviated(before: str, following: str) -> bool:
    last = _last_word(before)
    assert last
    word = last[0].lower()
    if (word in _leading and not last[0].isupper()) or _reference(f"{word} {following.lower()}"):
        return True
    opens = following.istitle() and following.lower() in FUNCTION_WORDS
    return (word in _trailing or bool(_initials(last[0]))) and not opens


def _trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    piece = text[start:end]
    if any(map(str.isalnum, piece)):
        yield Span(end - len(piece.lstrip()), start + len(piece.rstrip()))
