"""TextRank (Mihalcea and Tarau, 2004) with the word filter and the graph of textrank4zh.

That library's own ranking does not run on networkx 3, and its segmenter is slow. Its filter is saved
in the model, so tagging does not need it.
"""

import json
from collections.abc import Sequence
from functools import cached_property

import networkx

from gistner import Document, KeywordExtractor, sentence_spans
from gistner_plugins.keywords.options import TextRankOptions
from gistner_plugins.language.words import FUNCTION_WORD, split_words


class TextRank(KeywordExtractor):
    options: TextRankOptions

    def fit(self, documents: Sequence[Document]) -> None:
        from textrank4zh.Segmentation import WordSegmentation

        stock = WordSegmentation()
        saved = {"stop_words": sorted(stock.stop_words), "parts": stock.default_speech_tag_filter}
        (self.context.assets / "filter.json").write_text(json.dumps(saved), encoding="utf-8")

    @cached_property
    def _filter(self) -> tuple[set[str], set[str]]:
        saved = json.loads((self.context.assets / "filter.json").read_bytes())
        return set(saved["stop_words"]), set(saved["parts"])

    def extract(self, document: Document) -> list[str]:
        stop_words, parts = self._filter
        sentences = [
            [
                (word.key, word.part)
                for word in split_words(document.body[start:end])
                if word.part != FUNCTION_WORD and word.key not in stop_words
            ]
            for start, end in sentence_spans(document.body)
        ]
        graph: networkx.Graph[str] = networkx.Graph()
        graph.add_nodes_from(word for sentence in sentences for word, part in sentence if part in parts)
        graph.add_edges_from(
            (first, second)
            for sentence in sentences
            for gap in range(1, self.options.window)
            for (first, _), (second, _) in zip(sentence, sentence[gap:], strict=False)
            if first in graph and second in graph
        )
        ranks = networkx.pagerank(graph, alpha=0.85)
        # Rounding lets the earlier of two equal words win on every machine.
        return sorted(ranks, key=lambda word: -round(ranks[word], 12))[: self.options.count]
