"""Reads users' dictionaries and word2vec files."""

from collections.abc import Callable, Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from gistner import Array, RecipeError


def dictionary_lines(source: str) -> Iterator[tuple[str, str]]:
    """The place and text of each line of a dictionary file, or of jieba's for "jieba"."""
    return _lines(str(distribution("jieba").locate_file("jieba/dict.txt")) if source == "jieba" else source)


def read_dictionary(source: str) -> list[str]:
    """One word or phrase a line. What follows a tab is ignored, as are jieba's frequency and tag."""
    words = []
    for _, line in dictionary_lines(source):
        word, tab, _ = line.strip().partition("\t")
        cells = word.split()
        frequency = next((i for i in (-2, -1) if not tab and len(cells) > -i and cells[i].isdecimal()), None)
        words.append(" ".join(cells[:frequency]))
    if not words:
        raise RecipeError(f"{source}: this dictionary has no words")
    return list(dict.fromkeys(words))


def read_vectors(source: str, wanted: Callable[[str], bool] = bool) -> tuple[list[str], Array]:
    """word2vec's text format, with or without its first line of counts."""
    vectors: dict[str, Array] = {}
    width = 0
    for place, line in _lines(source):
        word, _, numbers = line.replace("\t", " ").partition(" ")
        if not width and word.isdecimal() and numbers.strip().isdecimal():
            width = int(numbers)
        elif wanted(word):
            try:
                vector = np.array(numbers.split(), dtype=np.float32)
            except ValueError:
                vector = np.zeros(0, dtype=np.float32)
            width = width or len(vector)
            if not width or len(vector) != width or not np.isfinite(vector).all():
                raise RecipeError(
                    f"{place}: expected a word and {width or 'its'} numbers, as word2vec writes"
                )
            vectors.setdefault(word, vector)
    if not vectors:
        raise RecipeError(f"{source}: none of its vectors is for a word that the model can use")
    return list(vectors), np.stack(list(vectors.values()))


def _lines(source: str) -> Iterator[tuple[str, str]]:
    try:
        with Path(source).expanduser().open(encoding="utf-8-sig") as stream:
            yield from ((f"{source}:{n}", line) for n, line in enumerate(stream, start=1) if line.strip())
    except UnicodeDecodeError:
        raise RecipeError(f"{source}: this is not UTF-8 text. Save it as plain text in UTF-8.") from None
    except OSError as error:
        raise RecipeError(f"{source}: {error.strerror}") from None
