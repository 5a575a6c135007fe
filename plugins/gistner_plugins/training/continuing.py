"""Training that starts from an existing model. Its labels keep their tags, and new ones follow them."""

from collections.abc import Sequence
from dataclasses import replace

import onnx
import torch
from safetensors.torch import load_file

from gistner import MAIN_GRAPH, Document, GistnerError, Model, ModelError, Weights
from gistner_plugins.network import Network, Tensors
from gistner_plugins.training.dev_set import title_entities

_CRF_OUTPUTS = {
    "output.transitions": "tagger.crf.transitions",
    "output.start": "tagger.crf.start_transitions",
    "output.end": "tagger.crf.end_transitions",
}


def with_kept_labels(documents: Sequence[Document], model: Model, labels: set[str]) -> list[Document]:
    """The model marks its own `labels` in data that lacks them, which would teach it to forget them."""
    if not labels:
        return list(documents)
    completed = []
    for document, result in zip(documents, model.tag_many(documents), strict=True):
        if result.error:
            raise GistnerError(result.error)
        gold = title_entities(document)
        kept = [
            found
            for found in result.entities
            if found.label in labels and all(e.end <= found.start or found.end <= e.start for e in gold)
        ]
        completed.append(replace(document, entities=[*(document.entities or ()), *kept]))
    return completed


@torch.no_grad()
def start_from(network: Network, model: Model) -> None:
    saved = _tensors(model.manifest.weights(model.pipeline.encoder.context.folder))
    for name, parameter in network.named_parameters():
        if name not in saved:
            raise ModelError(
                f"{model.name} was saved without its torch weights, so training cannot continue from it. "
                "Train its recipe anew."
            )
        parameter[tuple(map(slice, saved[name].shape))] = saved[name].to(parameter)


def _tensors(weights: Weights) -> Tensors:
    if weights.safetensors:
        return load_file(weights.safetensors)
    graph = onnx.load(weights.graphs[MAIN_GRAPH]).graph
    saved = {
        _CRF_OUTPUTS.get(tensor.name, tensor.name): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in graph.initializer
    }
    # A linear layer over a padded batch is exported as a nameless, transposed matrix, and then its bias.
    matrices = {node.output[0]: node.input[1] for node in graph.node if node.op_type == "MatMul"}
    for product, bias in (node.input for node in graph.node if node.op_type == "Add"):
        if bias.endswith(".bias") and matrices.get(product) in saved:
            saved[bias.removesuffix("bias") + "weight"] = saved[matrices[product]].T
    return saved
