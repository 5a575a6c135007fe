import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Any


def subword_splitter(tokenizer: Any, unknown: int) -> Callable[[str], list[int]]:
    """Maps one position's text, with any space before it, to at least one id, and never a control token."""
    tokenizer.encode_special_tokens = True

    @lru_cache(maxsize=50_000)
    def subwords(text: str) -> list[int]:
        word = text.lstrip()
        space = "" if word == text else " "
        for spelling in (word, unicodedata.normalize("NFKC", word).lower()):
            ids: list[int] = tokenizer.encode(space + spelling, add_special_tokens=False).ids
            if unknown not in ids:
                break
        # SentencePiece puts a lone space before Chinese characters, which says nothing of them.
        if len(ids) > 1 and tokenizer.id_to_token(ids[0]) == "▁":
            return ids[1:]
        return ids or [unknown]

    return subwords
