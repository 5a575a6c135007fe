"""Distant supervision: body sentences, labelled by a dictionary of the training titles' entities."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from gistner import MAX_TITLE_LENGTH, Document, Entity, sentence_spans
from gistner_plugins.language.matching import Matcher
from gistner_plugins.training.dev_set import title_entities


def distant_sentences(documents: Sequence[Document], most_a_body: int | None = None) -> Iterator[Document]:
    """Each sentence that holds a known name, as a title. A name with several labels gets its commonest."""
    labels: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for entity in title_entities(document):
            labels[entity.text.strip()][entity.label] += 1
    commonest = {name: counts.most_common(1)[0][0] for name, counts in labels.items()}
    matcher = Matcher(commonest)

    def matched(document: Document) -> Iterator[Document]:
        for start, end in sentence_spans(document.body):
            text = document.body[start:end]
            found = [
                Entity(*span, text[slice(*span)], commonest[name])
                for span, name in matcher.find_longest(text)
            ]
            if found and len(text) <= MAX_TITLE_LENGTH:
                yield Document(text, id=document.id, entities=found, place=document.place)

    for document in documents:
        yield from islice(matched(document), most_a_body)
