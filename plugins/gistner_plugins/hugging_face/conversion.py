"""Writes a Hugging Face token classifier as an ordinary model folder."""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_model

from gistner import (
    GRAPHS,
    MAIN_GRAPH,
    MODEL_CARD,
    SAFETENSORS,
    Document,
    Manifest,
    Pipeline,
    Recipe,
    Registry,
    usable_cores,
    write_manifest,
)
from gistner_plugins.encoders.checkpoints import load_config
from gistner_plugins.hugging_face.tags import arranged_head, read_tags
from gistner_plugins.network import Network
from gistner_plugins.runtimes.onnx_runtime import Graph
from gistner_plugins.training.export import export_graphs

_SAMPLES = ("Paris", "Ada Lovelace visits 北京", "The United Nations met in Geneva on Monday. " * 20)


def convert(recipe: Recipe, folder: Path, card: Path | None, registry: Registry) -> None:
    checkpoint = recipe.encoder.model_dump()["checkpoint"]
    config = load_config(checkpoint)
    scheme, rows = read_tags([str(name) for _, name in sorted(config.id2label.items())])
    recipe = recipe.model_copy(update={"scheme": scheme.name})
    counts = np.zeros((len(scheme.tags) + 1,) * 2, dtype=np.int64)
    pipeline = Pipeline(recipe, scheme, counts, folder, registry)
    pipeline.fit([])

    network: Any = Network(pipeline.encoder, pipeline.tagger, pretrained=True).eval()
    weight, bias = map(torch.as_tensor, arranged_head(network.encoder.head, scheme, rows))
    network.tagger.emit[-1].load_state_dict({"weight": weight, "bias": bias})
    pipeline.predict([pipeline.prepare(Document(_SAMPLES[1]))], network.run)  # it must run in torch, at least
    try:
        _checked_export(network, pipeline, folder / GRAPHS)
    except Exception as error:  # torch can still run it, whatever the exporter raises
        shutil.rmtree(folder / GRAPHS, ignore_errors=True)
        cause = str(error.__cause__ or error).partition("\n")[0]
        print(
            f"warning: this model will need torch, because its ONNX export failed: {cause}", file=sys.stderr
        )

    plain_card = (
        f"# A gistner model\n\nConverted, with no training, from `{checkpoint}`, "
        f"whose card gives its data and terms.\n\n- Labels: {', '.join(scheme.labels)}\n"
    )
    (folder / MODEL_CARD).write_bytes(card.read_bytes() if card else plain_card.encode())
    save_model(network, str(folder / SAFETENSORS))
    shutil.copymode(folder / MODEL_CARD, folder / SAFETENSORS)  # safetensors writes owner-only files
    manifest = Manifest(
        recipe=recipe,
        labels=list(scheme.labels),
        transition_counts=counts.tolist(),
        plugins={stage: entry.package for stage, entry in pipeline.entries.items()},
        extras=[] if (folder / GRAPHS).exists() else ["train"],
    )
    write_manifest(folder, manifest)


def _checked_export(network: Network, pipeline: Pipeline, folder: Path) -> None:
    passages = [pipeline.prepare(Document(title)) for title in _SAMPLES]
    export_graphs(network, pipeline, passages[:2], folder, half_embeddings=False)
    graph = Graph(folder / f"{MAIN_GRAPH}.onnx", usable_cores())
    for batch in (passages[:1], passages[1:]):  # other sizes than the export saw
        inputs = pipeline.featurise(batch)
        exported, own = graph.run(inputs)["emissions"], network.run(MAIN_GRAPH, inputs)["emissions"]
        if not np.allclose(np.exp(exported), np.exp(own), atol=1e-3):
            raise ValueError("it changes the probabilities of the tags")
