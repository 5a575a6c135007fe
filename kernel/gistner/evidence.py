"""Which pieces of the gist the model read for an entity."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from gistner.documents import Evidence
from gistner.text import FUNCTION_WORDS, HAN_CHARACTER, POSITION, fold_case

_LONGEST_PART = 4  # Chinese characters that tell a name apart, however long it is

_positions = re.compile(POSITION).findall
_han_run = re.compile(f"{HAN_CHARACTER}+")


def evidence_for(name: str, gist: Sequence[Evidence]) -> tuple[Evidence, ...]:
    """The pieces that hold the name or, if none does, those that hold a real part of it."""
    if not gist:
        return ()
    if whole := _holding(name, gist):
        return tuple(whole)
    partial = {piece for part in set(_parts(name)) for piece in _holding(part, gist)}
    return tuple(piece for piece in gist if piece in partial)


def _holding(name: str, gist: Sequence[Evidence]) -> list[Evidence]:
    if _han_run.fullmatch(name):  # it has no case, width or word edges
        return [piece for piece in gist if name in piece.text]
    cased = _key(name).strip() in FUNCTION_WORDS  # WHO is not who, nor US us
    key = _key(name, cased)
    return [piece for piece in gist if key in _key(piece.text, cased)]


def _parts(name: str) -> Iterator[str]:
    for word in _positions(name):
        if len(word) > 1 and not word.isdigit() and _key(word).strip() not in FUNCTION_WORDS:
            yield word
    for run in _han_run.findall(name):
        if len(run) > 1:
            yield run[:2]  # a Chinese name opens with what is its own, and ends with its kind
            size = min(_LONGEST_PART, max(2, (len(run) + 1) // 2))
            yield from (run[start : start + size] for start in range(len(run) - size + 1))


@lru_cache(maxsize=256)
def _key(text: str, cased: bool = False) -> str:
    """Every position between spaces, so that one key lies in another only as whole words."""
    key = unicodedata.normalize("NFKC", f" {' '.join(_positions(text))} ")
    return key if cased else fold_case(key)
