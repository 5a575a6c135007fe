"""Trains a recipe and scores it in memory. On a GPU, saving and exporting would take longer than training."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import torch
from rich.console import Console

from gistner import Document, Recipe, Registry, default_registry, score_entities
from gistner_plugins.training.dev_set import DevSet
from gistner_plugins.training.fitting import Fitting, Sources
from gistner_plugins.training.trainer import settled


def trial(
    recipe: Recipe,
    sources: Sources,
    scored: Mapping[str, Sequence[Document]],
    registry: Registry | None = None,
) -> dict[str, Any]:
    """Dev F1 by epoch, and for each scored split its documents' counts and the sub-words read of each."""
    recipe, settings = settled(recipe, sources)
    settings = settings.model_copy(update={"checkpoint_seconds": 1e9})
    with tempfile.TemporaryDirectory() as folder:
        registry = registry or default_registry()
        fitting = Fitting(recipe, settings, sources, Path(folder), registry, Console(quiet=True))
        loop = fitting.run()
        record: dict[str, Any] = {"dev_f1": loop.history.dev_f1}
        for name, documents in scored.items():
            split = DevSet(documents, fitting.pipeline)
            pairs = zip(split.gold, split.predict(loop.network.run), strict=True)
            inputs = (fitting.pipeline.featurise([passage]) for passage in split.passages)
            read = sum(
                int(a[mask].sum()) for a in inputs for mask in ("attention_mask", "body_mask") if mask in a
            )
            record[name] = {
                "counts": [astuple(score_entities([pair]).micro) for pair in pairs],
                "tokens": read / len(documents),
            }
    del loop
    torch.cuda.empty_cache()
    return record
