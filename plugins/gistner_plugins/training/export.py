"""Writes a network's graphs as ONNX files."""

import copy
import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from gistner import Arrays, Evidence, Passage, Pipeline, position_offsets
from gistner_plugins.network import Network, Tensors

_FILLER = "a b c"


class _HalfEmbedding(nn.Module):
    def __init__(self, table: nn.Embedding) -> None:
        super().__init__()
        self.weight = nn.Parameter(table.weight.detach().half())

    def forward(self, ids: Tensor) -> Tensor:
        return nn.functional.embedding(ids, self.weight).float()


def with_half_embeddings[Module: nn.Module](module: Module) -> Module:
    """Changes the module that it is given."""
    for name, part in list(module.named_modules()):
        if type(part) is nn.Embedding:
            module.set_submodule(name, _HalfEmbedding(part).eval())
    return module


def export_graphs(
    network: Network, pipeline: Pipeline, samples: Sequence[Passage], folder: Path, half_embeddings: bool
) -> None:
    if half_embeddings:
        network = with_half_embeddings(copy.deepcopy(network))
    folder.mkdir()
    for name, arrays in _sample_inputs(network, pipeline, samples).items():
        export_module(network.graphs()[name], network.tensors(arrays), folder / f"{name}.onnx")


def _sample_inputs(network: Network, pipeline: Pipeline, samples: Sequence[Passage]) -> dict[str, Arrays]:
    """Each graph's inputs with the fewest sizes of 1, which torch would fix for good."""
    seen: dict[str, list[Arrays]] = {}

    def recording(graph: str, inputs: Arrays) -> Arrays:
        seen.setdefault(graph, []).append(inputs)
        return network.run(graph, inputs)

    def generality(inputs: Arrays) -> tuple[int, int]:
        return -sum(a.shape.count(1) for a in inputs.values()), sum(a.size for a in inputs.values())

    filler = Passage(_FILLER, position_offsets(_FILLER), [Evidence(0, len(_FILLER), _FILLER)])
    pipeline.predict([*samples[:16], filler, filler], recording)
    scores = pipeline.score([filler, filler], recording)
    scores.step(scores.start(), 0, None)  # a gate may have ruled out every sample
    if unused := network.graphs().keys() - seen.keys():
        raise ValueError(f"tagging dev documents never ran the graph {min(unused)}")
    return {graph: max(calls, key=generality) for graph, calls in seen.items()}


def export_module(module: nn.Module, inputs: Tensors, path: Path) -> None:
    """`module` maps named tensors to named tensors."""
    for name in ("torch.onnx", "torch.export", "torch._export", "onnxscript", "onnx_ir"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    shapes = {
        name: dict.fromkeys(range(tensor.dim()), torch.export.Dim.AUTO) for name, tensor in inputs.items()
    }
    with warnings.catch_warnings(action="ignore"):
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
