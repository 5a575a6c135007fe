"""YAKE (Campos et al., 2020), on text that has been split into words for it."""

from gistner import Context, Document, KeywordExtractor, needs_extra, sentence_spans
from gistner_plugins.keywords.options import KeywordOptions
from gistner_plugins.language.words import split_words

# YAKE drops every word of under three characters, which most Chinese words are.
_LENGTHENER = "ǀ"  # a letter that has no case, and that Chinese text does not use


class Yake(KeywordExtractor):
    extras = ("yake",)

    def __init__(self, options: KeywordOptions, context: Context) -> None:
        super().__init__(options, context)
        with needs_extra("yake"):
            import yake
        chinese, english = (yake.KeywordExtractor(lan=code).stopword_set for code in ("zh", "en"))
        stop_words = english | set(map(_lengthened, chinese))
        self._extractor = yake.KeywordExtractor(n=1, top=options.count, dedup_lim=1.0, stopwords=stop_words)

    def extract(self, document: Document) -> list[str]:
        sentences = (split_words(document.body[start:end]) for start, end in sentence_spans(document.body))
        text = " ".join(" ".join(_lengthened(word.text) for word in words) + "." for words in sentences)
        return [word.removesuffix(_LENGTHENER) for word, _ in self._extractor.extract_keywords(text)]


def _lengthened(word: str) -> str:
    return word + _LENGTHENER if len(word) == 2 and not word.isascii() else word
