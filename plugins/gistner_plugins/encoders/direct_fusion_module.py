from pathlib import Path

import torch
from torch.nn import functional

from gistner_plugins.encoders.bert_layers import read_columns
from gistner_plugins.encoders.transformer import TransformerOptions
from gistner_plugins.encoders.transformer_module import TransformerModule
from gistner_plugins.network import Encoded, Tensors


class DirectFusionModule(TransformerModule):
    """Joins each title state with the mean state of that token in the body, or with zeros."""

    def __init__(self, options: TransformerOptions, assets: Path, pretrained: bool) -> None:
        super().__init__(options, assets, pretrained)
        self.width *= 2

    def forward(self, inputs: Tensors) -> Encoded:
        title, ids = super().forward(inputs).states, inputs["body_ids"]
        found = read_columns(
            self.model, ids, inputs["body_mask"], torch.zeros_like(ids), inputs["occurrence_columns"]
        )
        members = (inputs["pools"][:, None] == inputs["occurrence_pools"].flatten()).to(found.dtype)
        means = members @ found.flatten(0, 1) / members.sum(1, keepdim=True).clamp(min=1)
        return Encoded(torch.cat([title, functional.embedding(inputs["position_pools"], means)], dim=-1))
