"""Writes a network's graphs as ONNX files."""

import copy
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from gistner import Arrays, Passage, Pipeline, position_offsets
from gistner_plugins.network import Network, Tensors


class _HalfEmbedding(nn.Module):
    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        self.weight = nn.Parameter(table.weight.detach().half())

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.weight).float()


def export_graphs(
    network: Network, pipeline: Pipeline, samples: Sequence[Passage], folder: Path, half_embeddings: bool
) -> None:
    if half_embeddings:
        network = copy.deepcopy(network)
        for name, module in list(network.named_modules()):
            if type(module) is nn.Embedding:
                network.set_submodule(name, _HalfEmbedding(module).eval())
    folder.mkdir()
    for name in ("torch.onnx", "torch.export", "torch._export", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    for name, arrays in _sample_inputs(network, pipeline, samples).items():
        with warnings.catch_warnings(action="ignore"):
            _export(network.graphs()[name], network.tensors(arrays), folder / f"{name}.onnx")


def _sample_inputs(network: Network, pipeline: Pipeline, samples: Sequence[Passage]) -> dict[str, Arrays]:
    """Each graph's largest inputs while the samples are tagged. torch would fix a size of 1 for good."""
    seen: dict[str, list[Arrays]] = {}

    def recording(graph: str, inputs: Arrays) -> Arrays:
        seen.setdefault(graph, []).append(inputs)
        return network.run(graph, inputs)

    filler = "a b c"
    pipeline.predict([*samples[:16], *[Passage(filler, position_offsets(filler))] * 2], recording)
    if unused := network.graphs().keys() - seen.keys():
        raise ValueError(f"tagging dev documents never ran the graph {min(unused)}")
    return {graph: max(calls, key=lambda c: sum(a.size for a in c.values())) for graph, calls in seen.items()}


def _export(module: nn.Module, inputs: Tensors, path: Path) -> None:
    shapes = {
        name: dict.fromkeys(range(tensor.dim()), torch.export.Dim.AUTO) for name, tensor in inputs.items()
    }
    program = torch.onnx.export(
        module,
        (),
        kwargs={"inputs": inputs},
        dynamic_shapes={"inputs": shapes},
        input_names=list(inputs),
        output_names=[f"output.{name}" for name in module(inputs)],
        verbose=False,
    )
    assert program
    # The exporter notes stack traces, with the paths of the machine that ran it.
    graph = program.model.graph
    graph.metadata_props.clear()
    for node in graph.all_nodes():
        node.metadata_props.clear()
    program.save(path)
