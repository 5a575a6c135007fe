"""The torch side of a model: what encoder and tagger modules implement, and how they are joined."""

from collections.abc import Mapping
from typing import NamedTuple

import torch
from torch import Tensor, nn

from gistner import MAIN_GRAPH, Arrays, Encoder, Tagger

Tensors = dict[str, Tensor]


class Encoded(NamedTuple):
    states: Tensor
    """`[sequence, position, width]`. States past a sequence's length mean nothing."""
    final: Tensor | None = None
    """`[sequence, width]`: a state for the whole sequence, such as an LSTM's last."""
    cell: Tensor | None = None
    """`[sequence, width]`: an LSTM's last cell state."""


class EncoderModule(nn.Module):
    """`forward(inputs)` returns Encoded."""

    width: int


class TaggerModule(nn.Module):
    """`forward(encoded, inputs)` returns the main graph's named outputs."""

    def loss(self, encoded: Encoded, inputs: Tensors, tags: Tensor, mask: Tensor) -> Tensor:
        """The mean loss of the positions in `mask`."""
        raise NotImplementedError

    def extra_graphs(self) -> Mapping[str, nn.Module]:
        """More graphs by name, such as a decoder's step. Each maps named tensors to named tensors."""
        return {}


class Network(nn.Module):
    def __init__(self, encoder: Encoder, tagger: Tagger, pretrained: bool) -> None:
        super().__init__()
        self.encoder: EncoderModule = encoder.module(pretrained)
        self.tagger: TaggerModule = tagger.module(self.encoder.width)

    def forward(self, inputs: Tensors) -> Tensors:
        outputs: Tensors = self.tagger(self.encoder(inputs), inputs)
        return outputs

    def loss(self, inputs: Tensors, tags: Tensor) -> Tensor:
        mask = torch.arange(tags.shape[1], device=tags.device) < inputs["lengths"][:, None]
        return self.tagger.loss(self.encoder(inputs), inputs, tags, mask)

    def graphs(self) -> dict[str, nn.Module]:
        return {MAIN_GRAPH: self, **self.tagger.extra_graphs()}

    def tensors(self, arrays: Arrays) -> Tensors:
        device = next(self.parameters()).device
        return {name: torch.as_tensor(array, device=device) for name, array in arrays.items()}

    @torch.inference_mode()
    def run(self, graph: str, inputs: Arrays) -> Arrays:
        outputs = self.graphs()[graph](self.tensors(inputs))
        return {
            name: (tensor.float() if tensor.dtype in (torch.bfloat16, torch.half) else tensor).cpu().numpy()
            for name, tensor in outputs.items()
        }


def take_columns(states: Tensor, columns: Tensor) -> Tensor:
    """`[row, column, width]` states, at each row's own columns."""
    starts = torch.arange(states.shape[0], device=states.device)[:, None] * states.shape[1]
    return nn.functional.embedding(starts + columns, states.flatten(0, 1))


def mean_embedding(table: nn.Module, ids: Tensor) -> Tensor:
    """The mean over the last axis, where -1 is padding. Zero where there is only padding."""
    real = (ids >= 0).unsqueeze(-1).float()
    mean: Tensor = (table(ids.clamp(min=0)) * real).sum(-2) / real.sum(-2).clamp(min=1)
    return mean


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")
