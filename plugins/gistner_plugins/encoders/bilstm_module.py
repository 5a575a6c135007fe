import torch
from torch import Tensor, nn

from gistner_plugins.encoders.bilstm import UNKNOWN_ID, BilstmOptions
from gistner_plugins.network import Encoded, EncoderModule, Tensors, take_columns


class BilstmModule(EncoderModule):
    """A position's state joins the forward state at its last character and the backward one at its first."""

    def __init__(self, options: BilstmOptions, characters: int, extra_width: int = 0) -> None:
        super().__init__()
        self.characters = nn.Embedding(characters, options.character_width)
        self.dropout = nn.Dropout(options.dropout)
        self.character_dropout = options.character_dropout
        width = options.character_width + extra_width
        self.lstms = nn.ModuleList(nn.LSTM(width, options.hidden_width, batch_first=True) for _ in range(2))
        self.width = 2 * options.hidden_width

    def embed(self, inputs: Tensors) -> Tensor:
        embedded: Tensor = self.characters(self.sometimes_unknown(inputs["characters"]))
        return embedded

    def sometimes_unknown(self, ids: Tensor) -> Tensor:
        if not self.training:
            return ids
        return ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.character_dropout, UNKNOWN_ID)

    def forward(self, inputs: Tensors) -> Encoded:
        run = _as_onnx_node if torch.onnx.is_in_onnx_export() else _in_torch
        ahead, back = run(self.lstms, self.dropout(self.embed(inputs)), inputs["character_counts"])
        states = (
            take_columns(ahead, inputs["last_characters"]),
            take_columns(back, inputs["first_characters"]),
        )
        return Encoded(torch.cat(states, dim=-1))


def _in_torch(lstms: nn.ModuleList, embedded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """The second LSTM reads each title reversed. That trains faster on a CPU than packed sequences do."""
    reverse = (lengths[:, None] - 1 - torch.arange(embedded.shape[1], device=lengths.device)).clamp(min=0)
    embedded = embedded.float()
    with torch.autocast(embedded.device.type, enabled=False):  # recurrence compounds bf16's rounding
        return lstms[0](embedded)[0], take_columns(lstms[1](take_columns(embedded, reverse))[0], reverse)


def _as_onnx_node(lstms: nn.ModuleList, embedded: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """torch's own export of an LSTM fixes its length."""

    def both_ways(name: str) -> Tensor:
        ways = torch.stack([getattr(lstm, f"{name}_l0") for lstm in lstms])
        entry, forget, cell, output = ways.chunk(4, dim=1)
        return torch.cat([entry, output, forget, cell], dim=1)  # ONNX's order of the gates

    bias = torch.cat([both_ways("bias_ih"), both_ways("bias_hh")], dim=1)
    width = bias.shape[1] // 8  # two biases of four gates
    states = torch.onnx.ops.symbolic(
        "LSTM",
        (embedded.transpose(0, 1), both_ways("weight_ih"), both_ways("weight_hh"), bias, lengths.int()),
        {"direction": "bidirectional", "hidden_size": width},
        dtype=embedded.dtype,
        shape=(embedded.shape[1], 2, embedded.shape[0], width),
    )
    return states[:, 0].transpose(0, 1), states[:, 1].transpose(0, 1)
