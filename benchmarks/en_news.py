"""Scores en-news and the transformers pipeline on headlines as printed, in Title Case and in capitals.

Usage: python benchmarks/en_news.py DATA

DATA/test.jsonl holds headlines with bodies, labelled PER, LOC and ORG. Every system's MISC is discarded.
"""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import transformers
from corpora import Tagged, labelled_documents

import gistner
from gistner import Document, Entity, Model, score_entities
from gistner_plugins.commands.tables import print_table
from gistner_plugins.hugging_face.names import split_revision

STRATEGIES = ("simple", "first", "average", "max")


def capitals(text: str) -> str:
    return "".join(letter if len(letter.upper()) > 1 else letter.upper() for letter in text)


def title_case(text: str) -> str:
    """Every word's first letter is raised, and acronyms stay."""
    return re.sub(r"(?<![\w'’])\w", lambda match: capitals(match[0]), text)


def by_gistner(model: Model, with_body: bool, documents: Sequence[Document]) -> Tagged:
    return [r.entities for r in model.tag_many(d if with_body else replace(d, body="") for d in documents)]


def by_pipeline(pipeline: Any, strategy: str, documents: Sequence[Document]) -> Tagged:
    found = pipeline([document.title for document in documents], aggregation_strategy=strategy, batch_size=16)
    return [[Entity(e["start"], e["end"], e["word"], e["entity_group"]) for e in row] for row in found]


def f1(documents: Sequence[Document], tagged: Tagged) -> str:
    kept = ([entity for entity in found if entity.label != "MISC"] for found in tagged)
    scores = score_entities((d.entities or (), found) for d, found in zip(documents, kept, strict=True))
    return f"{100 * scores.micro.f1:.1f}"


def main(data: Path) -> None:
    documents = labelled_documents(data / "test.jsonl", "")
    model = gistner.load("en-news")
    checkpoint = model.pipeline.encoder.options.checkpoint
    name, revision = split_revision(checkpoint)
    pipeline = transformers.pipeline("token-classification", name, revision=revision)
    systems: dict[str, Callable[[Sequence[Document]], Tagged]] = {
        "en-news": partial(by_gistner, model, True),
        "en-news, no body": partial(by_gistner, model, False),
        name: partial(by_gistner, gistner.load(checkpoint), False),
        **{f"pipeline, {strategy}": partial(by_pipeline, pipeline, strategy) for strategy in STRATEGIES},
    }
    cased = [[Document(case(d.title), d.body) for d in documents] for case in (str, title_case, capitals)]
    tagged = {system: [tag(version) for version in cased] for system, tag in systems.items()}
    rows = [(system, *(f1(documents, found) for found in versions)) for system, versions in tagged.items()]
    print_table(("F1", "as printed", "Title Case", "capitals"), rows)

    ours, theirs = (
        [[(e.start, e.end, e.label) for e in found] for found in tagged[system][0]]
        for system in (name, "pipeline, first")
    )
    same = sum(one == other for one, other in zip(ours, theirs, strict=True))
    print(f"\n{name} has the entities of the pipeline (first) on {same} of {len(ours)} printed headlines")
    copies = sum(document.title.lower() in document.body.lower() for document in documents)
    print(f"{copies} bodies hold a copy of their headline")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
