"""A bidirectional LSTM over padded sequences, which exports for any length."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gistner_plugins.network import take_columns

_SHUT = 1e4  # saturates a gate


class Recurrence(NamedTuple):
    ahead: Tensor
    back: Tensor
    cell: Tensor
    """Both directions' last cell states, joined."""


class BothWays(nn.ModuleList):
    def __init__(self, width: int, hidden_width: int) -> None:
        super().__init__(nn.LSTM(width, hidden_width, batch_first=True) for _ in range(2))
        self.hidden_width = hidden_width

    def forward(self, embedded: Tensor, lengths: Tensor) -> Recurrence:
        if torch.onnx.is_in_onnx_export():
            return self._as_onnx_node(embedded, lengths)
        # The second LSTM reads each row reversed. That trains faster on a CPU than packed sequences do.
        reverse = lengths[:, None] - 1 - torch.arange(embedded.shape[1], device=lengths.device)
        padding, reverse = (reverse < 0).float()[..., None], reverse.clamp(min=0)
        embedded = embedded.float()
        with torch.autocast(embedded.device.type, enabled=False):  # recurrence compounds bf16's rounding
            ahead, ahead_cell = self._one_way(self[0], embedded, padding)
            back, back_cell = self._one_way(self[1], take_columns(embedded, reverse), padding)
        return Recurrence(ahead, take_columns(back, reverse), torch.cat([ahead_cell, back_cell], dim=-1))

    def _one_way(self, lstm: nn.Module, embedded: Tensor, padding: Tensor) -> tuple[Tensor, Tensor]:
        """One more input shuts the entry gate and opens the forget gate, so padding keeps the cell."""
        weight_in, *others = lstm.parameters()
        hold = weight_in.new_tensor([-_SHUT, _SHUT, 0, 0]).repeat_interleave(self.hidden_width)
        zeros = embedded.new_zeros(1, len(embedded), self.hidden_width)
        states, _, cell = torch.lstm(
            torch.cat([embedded, padding], dim=-1),
            (zeros, zeros),
            [torch.cat([weight_in, hold[:, None]], dim=1), *others],
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=self.training,
            bidirectional=False,
            batch_first=True,
        )
        return states, cell[0]

    def _as_onnx_node(self, embedded: Tensor, lengths: Tensor) -> Recurrence:
        """torch's own export of an LSTM fixes its length."""

        def stacked(name: str) -> Tensor:
            ways = torch.stack([getattr(lstm, f"{name}_l0") for lstm in self])
            entry, forget, cell, output = ways.chunk(4, dim=1)
            return torch.cat([entry, output, forget, cell], dim=1)  # ONNX's order of the gates

        bias = torch.cat([stacked("bias_ih"), stacked("bias_hh")], dim=1)
        last = (2, embedded.shape[0], self.hidden_width)
        states, _, cell = torch.onnx.ops.symbolic_multi_out(
            "LSTM",
            (embedded.transpose(0, 1), stacked("weight_ih"), stacked("weight_hh"), bias, lengths.int()),
            {"direction": "bidirectional", "hidden_size": self.hidden_width},
            dtypes=[embedded.dtype] * 3,
            shapes=[(embedded.shape[1], *last), last, last],
        )
        cells = torch.cat([cell[0], cell[1]], dim=-1)
        return Recurrence(states[:, 0].transpose(0, 1), states[:, 1].transpose(0, 1), cells)
