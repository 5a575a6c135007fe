"""en-patent against spaCy, then through each interface, then on a weekly file of 1 GB. Linux only.

python benchmarks/patents.py DATA SPACY_MODEL [--model M]
"""

import argparse
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import spacy
from corpora import (
    USER_CUT,
    Tagged,
    counts,
    labelled_documents,
    mean_cell,
    scores_by_label,
    tag_whole,
    word_count,
)
from spacy.language import Language
from timing import GISTNER, median_seconds, one_core, peak_megabytes, report, seconds_of, serving

import gistner
from gistner import Document, Entity
from gistner_client import Client
from gistner_plugins.evaluation.bootstrap import paired_interval
from gistner_plugins.formats.files import read_documents

SPACY_BATCHES = (16, 64, 256)


def tag_with_spacy(pipeline: Language, documents: Sequence[Document]) -> Tagged:
    return [
        [Entity(e.start_char, e.end_char, e.text, e.label_, "body") for e in doc.ents]
        for doc in pipeline.pipe(document.body for document in documents)
    ]


def compare_accuracy(name: str, peer: Path, data: Path) -> None:
    train, test = (labelled_documents(data / "tfh-patents" / split, USER_CUT) for split in ("train", "test"))
    seen = {" ".join(document.body.lower().split()) for document in train}
    new = [document for document in test if " ".join(document.body.lower().split()) not in seen]
    model, pipeline = gistner.load(name), spacy.load(peer)
    for what, documents in (("test", test), ("test, without copies of training abstracts", new)):
        print(f"{what}: {len(documents)} abstracts")
        sides = {name: tag_whole(model, documents), "spaCy": tag_with_spacy(pipeline, documents)}
        for side, tagged in sides.items():
            scores = scores_by_label(documents, tagged).items()
            print(f"  {side}:", ", ".join(f"{label} {mean_cell([s])} ({s.gold})" for label, s in scores))
        low, high = paired_interval(*(np.array([counts(documents, tagged)]) for tagged in sides.values()))
        print(f"  95% interval of the difference in F1: {100 * low:+.1f} to {100 * high:+.1f}")


def compare_speed(name: str, peer: Path, patents: Sequence[Document]) -> None:
    """The two take turns, each newly loaded, so that neither has met the words before."""
    paragraphs = [text for patent in patents for text in (patent.title, *patent.body.split("\n\n"))]

    def ours() -> float:
        model = gistner.load(name)
        model.tag("Loading")
        return seconds_of(partial(tag_whole, model, patents))

    def theirs(batch_size: int) -> float:
        pipeline = spacy.load(peer)
        pipeline("Loading")
        return seconds_of(lambda: [doc.ents for doc in pipeline.pipe(paragraphs, batch_size=batch_size)])

    batch_size = min(SPACY_BATCHES, key=theirs)
    rounds = [(ours(), theirs(batch_size)) for _ in range(3)]
    sides = (f"Python, {name}", f"spaCy, at its best batch size, {batch_size}")
    for side, times in zip(sides, zip(*rounds, strict=True), strict=True):
        report(side, word_count(patents) / statistics.median(times), "words/s")
    joined = "\n\n".join(patent.body for patent in patents)
    long = [replace(patents[0], body=joined, sections=())]
    seconds = seconds_of(partial(tag_whole, gistner.load(name), long))
    report("Python, all of them as one body", word_count(long) / seconds, "words/s")


def time_cli(name: str, folder: Path, words: int) -> None:
    command = [*GISTNER, "tag", "--model", name]
    run = partial(subprocess.run, stdout=subprocess.DEVNULL, check=True)
    report(
        "CLI, one title from a cold start", median_seconds(lambda: run([*command, "--title", "A pump"])), "s"
    )
    seconds = median_seconds(lambda: run([*command, "--whole", str(folder)]), 3)
    report("CLI, the patents, with start-up", words / seconds, "words/s")


def time_grpc(name: str, patents: Sequence[Document]) -> None:
    with serving(name, "--workers", "2") as server, Client(server.address) as client:
        seconds = seconds_of(lambda: list(client.tag_many(patents, whole=True)))  # type: ignore[arg-type]
        report("gRPC, two workers, the patents", word_count(patents) / seconds, "words/s")


def measure_memory(name: str, weekly: Path) -> None:
    sample = weekly.read_bytes()
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch, "weekly.xml")
        for megabytes, scope in ((30, "--whole"), (1000, "--sections=title,abstract")):
            with large.open("wb") as stream:
                stream.writelines([sample] * -(-megabytes * 10**6 // len(sample)))
            peak, seconds = peak_megabytes([*GISTNER, "tag", "--model", name, scope, large])
            report(f"{megabytes:,} MB, {scope}, in {seconds:.0f} s", peak, "MB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("spacy_model", type=Path)
    parser.add_argument("--model", default="en-patent")
    arguments = parser.parse_args()
    name, folder = arguments.model, arguments.data / "patent-xml"
    patents = [item for item in read_documents([folder]) if isinstance(item, Document)]
    compare_accuracy(name, arguments.spacy_model, arguments.data)
    print(f"{len(patents)} patents, {word_count(patents):,} words. One core")
    with one_core():
        compare_speed(name, arguments.spacy_model, patents)
        time_cli(name, folder, word_count(patents))
    print(f"{gistner.usable_cores()} cores")
    time_grpc(name, patents)
    measure_memory(name, next((folder / "uspto-weekly").glob("*.xml")))


if __name__ == "__main__":
    main()
