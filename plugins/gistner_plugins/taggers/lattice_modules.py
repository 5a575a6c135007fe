"""The torch modules of the softmax and CRF taggers."""

import torch
from torch import Tensor, nn
from torchcrf import CRF

from gistner_plugins.network import Encoded, TaggerModule, Tensors


class SoftmaxModule(TaggerModule):
    def __init__(self, width: int, tag_count: int, dropout: float) -> None:
        super().__init__()
        self.emit = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, tag_count))

    def forward(self, encoded: Encoded, inputs: Tensors) -> Tensors:
        return {"emissions": self.emit(encoded.states).log_softmax(-1)}

    def loss(self, encoded: Encoded, inputs: Tensors, tags: Tensor, mask: Tensor) -> Tensor:
        scores = self.emit(encoded.states).float().log_softmax(-1)
        outside = scores[..., :1]
        if "unmarked" in inputs:
            unmarked = scores.masked_fill(~inputs["unmarked"][:, None], -1e9)
            outside = torch.cat([outside, unmarked], -1).logsumexp(-1, keepdim=True)
        losses = -torch.cat([outside, scores[..., 1:]], -1).gather(-1, tags[..., None])[..., 0]
        if "odds" in inputs:
            total = inputs["odds"].sum(-1)
            losses = torch.where(total > 0, -(inputs["odds"] * scores).sum(-1) / total.clamp(min=1), losses)
        mean: Tensor = (losses * mask).sum() / mask.sum()
        return mean


class CrfModule(TaggerModule):
    def __init__(self, width: int, tag_count: int, dropout: float) -> None:
        super().__init__()
        self.emit = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, tag_count))
        self.crf = CRF(tag_count, batch_first=True)

    def features(self, encoded: Encoded, inputs: Tensors) -> Tensor:
        return encoded.states

    def forward(self, encoded: Encoded, inputs: Tensors) -> Tensors:
        return {
            "emissions": self.emit(self.features(encoded, inputs)),
            "transitions": self.crf.transitions.clone(),
            "start": self.crf.start_transitions.clone(),
            "end": self.crf.end_transitions.clone(),
        }

    def loss(self, encoded: Encoded, inputs: Tensors, tags: Tensor, mask: Tensor) -> Tensor:
        emissions = self.emit(self.features(encoded, inputs)).float()
        likelihood: Tensor = self.crf(emissions, tags, mask, reduction="token_mean")
        return -likelihood
