"""Times each selector, swapped into a trained gist model, on bodies of usual and of ten times usual length.

Usage: python benchmarks/selection.py MODEL DOCUMENTS
"""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import median

import gistner
from gistner import Document
from gistner_plugins.formats.files import read_documents

LENGTHS = (1_400, 14_000)
SECONDS = 2
Work = Callable[[Document], Iterable[object]]


def lengthened(documents: Sequence[Document], length: int) -> list[Document]:
    """Each title with its own body, and then those that follow it, so that no sentence repeats."""
    text = "\n".join(document.body for document in documents)
    made, start = [], 0
    for document in documents:
        if start + length <= len(text):
            made.append(Document(document.title, text[start : start + length]))
        start += len(document.body) + 1
    return made


def median_milliseconds(work: Work, documents: Sequence[Document]) -> float:
    list(work(documents[-1]))  # stages load on first use
    times: list[float] = []
    for document in documents[:-1]:
        began = time.perf_counter()
        list(work(document))
        times.append(time.perf_counter() - began)
        if len(times) >= 3 and sum(times) > SECONDS:
            break
    return 1000 * median(times)


def main(model: str, path: str) -> None:
    documents = [item for item in read_documents([Path(path)]) if isinstance(item, Document)]
    inputs = [lengthened(documents, length)[:200] for length in LENGTHS]

    def report(name: str, work: Work) -> None:
        short, long = (median_milliseconds(work, sample) for sample in inputs)
        print(f"{name:10} {short:9.2f} ms {long:9.2f} ms {long / short:5.1f}×", flush=True)

    for name in ("first", "windows", "body", "noun", "wmd", "bertscore", "sbert"):
        selector = gistner.load(model, selector=name).pipeline.stages["selector"]
        report(name, selector.select)
    pipeline = gistner.load(model).pipeline
    if pipeline.recipe.keywords:
        report(pipeline.recipe.keywords.name, pipeline.stages["keywords"].extract)


if __name__ == "__main__":
    main(*sys.argv[1:])
