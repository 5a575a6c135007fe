import time
from collections.abc import Sequence

from gistner import Document, Model

_TIMED_SECONDS = 2


def documents_a_second(model: Model, documents: Sequence[Document], sample: int, whole: bool) -> float:
    """From raw text to entities, on an even sample. A fast model goes over it until the clock can tell."""
    chosen = (
        [documents[i * len(documents) // sample] for i in range(sample)]
        if sample < len(documents)
        else documents
    )
    list(
        model.tag_many([max(chosen, key=lambda document: len(document.body))], whole=whole)
    )  # stages load on first use
    began, done = time.perf_counter(), 0
    while (seconds := time.perf_counter() - began) < _TIMED_SECONDS:
        done += sum(1 for _ in model.tag_many(chosen, whole=whole))
    return done / seconds
