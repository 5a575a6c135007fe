"""A trial is one recipe trained with one seed and scored on the test data. A finished one is not repeated."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import gistner
from gistner import Document, GistnerError, Recipe, read_manifest, score_entities
from gistner_plugins.formats.files import replacing
from gistner_plugins.training.dev_set import gold_entities
from gistner_plugins.training.trainer import run_digest, train


@dataclass(frozen=True)
class Splits:
    train: Sequence[Document]
    dev: Sequence[Document]
    test: Sequence[Document]
    whole: bool = False


@dataclass(frozen=True)
class Trial:
    seed: int
    dev_f1: float
    counts: list[list[int]]
    """For each test document: its correct, predicted and gold entities."""


def run_trial(recipe: Recipe, seed: int, splits: Splits, folder: Path) -> Trial:
    recipe = recipe.model_copy(update={"training": recipe.training | {"seed": seed}})
    train(recipe, splits.train, splits.dev, folder)
    manifest, saved = read_manifest(folder), folder.with_suffix(".json")
    identity = {
        "files": manifest.files,
        "run": run_digest(manifest.recipe, splits.test),
        "whole": splits.whole,
    }
    record = json.loads(saved.read_bytes()) if saved.exists() else {}
    if record.get("identity") != identity:
        record = {
            "identity": identity,
            "counts": count_entities(gistner.load(folder), splits.test, splits.whole),
        }
        with replacing(saved) as stream:
            stream.write(json.dumps(record).encode())
    return Trial(seed, max(manifest.training["dev_f1"]), record["counts"])


def count_entities(model: gistner.Model, documents: Sequence[Document], whole: bool) -> list[list[int]]:
    counts = []
    for result in model.tag_many(documents, whole=whole):
        if result.error:
            raise GistnerError(result.error)
        counts.append(
            list(astuple(score_entities([(gold_entities(result.document, whole), result.entities)]).micro))
        )
    return counts
