"""What a recipe leaves to the language of the training data."""

import re
from collections.abc import Sequence

from gistner import FUNCTION_WORDS, Document, Recipe, could_be_chinese

AUTOMATIC = "auto"
_CHECKPOINTS = {"zh": "google-bert/bert-base-chinese", "en": "google-bert/bert-base-cased"}
_MULTILINGUAL = "google-bert/bert-base-multilingual-cased"
_SAMPLE = 200
# English prose is about 40% function words, and headlines 20%. Other languages hit a few by chance.
_ENGLISH_SHARE = 0.12

_words = re.compile(r"[^\W\d_]{2,}").findall


def language_of(documents: Sequence[Document]) -> str | None:
    """ "zh", "en", or None for any other."""
    sample = documents[:: max(1, len(documents) // _SAMPLE)]
    text = " ".join(f"{document.title} {document.body[:500]}" for document in sample)
    if could_be_chinese(text):
        return "zh"
    words = _words(text.lower())
    return "en" if sum(word in FUNCTION_WORDS for word in words) > _ENGLISH_SHARE * len(words) else None


def for_language_of(recipe: Recipe, documents: Sequence[Document]) -> Recipe:
    if getattr(recipe.encoder, "checkpoint", None) != AUTOMATIC:
        return recipe
    language = language_of(documents)
    encoder = recipe.encoder.model_copy(
        update={"checkpoint": _CHECKPOINTS.get(language or "", _MULTILINGUAL)}
    )
    languages = recipe.languages or ((language,) if language else ())
    return recipe.model_copy(update={"encoder": encoder, "languages": languages})
