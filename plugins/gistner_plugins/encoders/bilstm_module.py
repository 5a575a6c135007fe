import torch
from torch import Tensor, nn

from gistner_plugins.encoders.bilstm import UNKNOWN_ID, BilstmOptions
from gistner_plugins.encoders.recurrent import BothWays
from gistner_plugins.network import Encoded, EncoderModule, Tensors, take_columns


class BilstmModule(EncoderModule):
    """A position's state joins the forward state at its last character and the backward one at its first."""

    def __init__(self, options: BilstmOptions, characters: int, extra_width: int = 0) -> None:
        super().__init__()
        self.characters = nn.Embedding(characters, options.character_width)
        self.dropout = nn.Dropout(options.dropout)
        self.character_dropout = options.character_dropout
        width = options.character_width + extra_width
        self.lstms = BothWays(width, options.hidden_width)
        self.width = 2 * options.hidden_width

    def embed(self, inputs: Tensors) -> Tensor:
        embedded: Tensor = self.characters(self.sometimes_unknown(inputs["characters"]))
        return embedded

    def sometimes_unknown(self, ids: Tensor) -> Tensor:
        if not self.training:
            return ids
        return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.character_dropout, UNKNOWN_ID)

    def forward(self, inputs: Tensors) -> Encoded:
        ahead, back, _ = self.lstms(self.dropout(self.embed(inputs)), inputs["character_counts"])
        states = (
            take_columns(ahead, inputs["last_characters"]),
            take_columns(back, inputs["first_characters"]),
        )
        return Encoded(torch.cat(states, dim=-1))
