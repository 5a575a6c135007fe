"""Train spaCy's CPU pipeline on labelled bodies until its own early stopping ends it.

python benchmarks/spacy_peer.py TRAIN DEV OUTPUT --labels Function=Method,Material
"""

import argparse
from pathlib import Path

import spacy
from corpora import labelled_documents
from spacy.cli.init_config import init_config
from spacy.cli.train import train
from spacy.tokens import DocBin
from spacy.util import filter_spans

from gistner import Document


def write_corpus(documents: list[Document], path: Path) -> None:
    """As in gistner, an entity that cuts a word grows, and the longer of two that overlap stays."""
    english, corpus = spacy.blank("en"), DocBin()
    for document in documents:
        doc = english(document.body)
        spans = (
            doc.char_span(e.start, e.end, e.label, alignment_mode="expand") for e in document.entities or ()
        )
        doc.set_ents(filter_spans(span for span in spans if span))
        corpus.add(doc)
    corpus.to_disk(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "dev", "output"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--labels", default="")
    arguments = parser.parse_args()
    output = arguments.output
    output.mkdir(parents=True, exist_ok=True)
    for split in ("train", "dev"):
        write_corpus(
            labelled_documents(getattr(arguments, split), arguments.labels), output / f"{split}.spacy"
        )
    init_config(lang="en", pipeline=["ner"], optimize="efficiency").to_disk(output / "config.cfg")
    paths = {f"paths.{split}": str(output / f"{split}.spacy") for split in ("train", "dev")}
    train(output / "config.cfg", output, overrides=paths)


if __name__ == "__main__":
    main()
