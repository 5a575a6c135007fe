"""Numbered lines of text, for the formats that are read line by line."""

import io
import re
from collections.abc import Iterator
from typing import IO

from gistner import InputError

# Undecodable bytes arrive as escapes, and UTF-16 read as UTF-8 is full of NULs.
_undecodable = re.compile("[\0\udc80-\udcff]").search


def numbered_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[tuple[str, str]]:
    """Each line's place and text. A line that does not decode is left for `check_decoded` to refuse."""
    text = io.TextIOWrapper(stream, encoding=encoding, errors="surrogateescape")
    try:
        for number, line in enumerate(text, start=1):
            # A BOM also turns up in the middle of files that were joined with cat.
            yield f"{name}:{number}", line.rstrip("\n").removeprefix("\ufeff")
    except UnicodeError:
        raise _not_decoded(name, encoding) from None


def decoded(data: bytes, place: str, encoding: str) -> str:
    """A whole file's text, with its line ends as they are."""
    try:
        text = data.decode(encoding)
    except UnicodeError:
        raise _not_decoded(place, encoding) from None
    check_decoded(text, place, encoding)
    return text.removeprefix("\ufeff")


def check_decoded(line: str, place: str, encoding: str) -> None:
    if _undecodable(line):
        raise _not_decoded(place, encoding)


def _not_decoded(place: str, encoding: str) -> InputError:
    return InputError(
        f"this is not {encoding} text. Name its encoding with --encoding, such as gb18030 or utf-16", place
    )
