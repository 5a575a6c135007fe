"""The torch modules of the word-level encoders."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from gistner_plugins.encoders.recurrent import BothWays
from gistner_plugins.encoders.word_level import (
    FEATURE_BUCKETS,
    PADDING_ID,
    PAIR_BUCKETS,
    UNKNOWN_ID,
    FeatureOptions,
    WordLstmOptions,
    WordOptions,
)
from gistner_plugins.network import Encoded, EncoderModule, Tensors, take_columns


def _table(rows: int, width: int) -> nn.Embedding:
    """It starts at zero, so that a row which training never meets says nothing."""
    table = nn.Embedding(rows, width)
    nn.init.zeros_(table.weight)
    return table


def _last_states(ahead: Tensor, back: Tensor, lengths: Tensor) -> Tensor:
    return torch.cat([take_columns(ahead, lengths[:, None] - 1)[:, 0], back[:, 0]], dim=-1)


class Words(nn.Module):
    """Each distinct word's pretrained vector, joined with what is learnt for it and its features."""

    def __init__(self, options: WordOptions, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self.learnt = _table(sizes["words"], options.word_width)
        self.features = _table(FEATURE_BUCKETS, options.word_width) if options.hand_features else None
        self.word_dropout = options.word_dropout
        self.width = sizes["vector"] + options.word_width

    def forward(self, inputs: Tensors) -> Tensor:
        ids = inputs["word_ids"]
        if self.training:
            ids = ids.masked_fill(torch.rand(ids.shape, device=ids.device) < self.word_dropout, UNKNOWN_ID)
        learnt = self.learnt(ids)
        if self.features is not None:
            learnt = learnt + self.features(inputs["features"]).sum(1)
        return torch.cat([inputs["word_vectors"], learnt], dim=-1)


class FeatureModule(EncoderModule):
    """Nothing in it is non-linear, so with the CRF tagger it makes a log-linear model."""

    def __init__(self, options: FeatureOptions, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self.words = Words(options, sizes)
        self.pairs = _table(PAIR_BUCKETS, 8)
        self.dropout = nn.Dropout(options.dropout)
        self.width = 64
        self.window = nn.Conv1d(
            self.words.width + 8, self.width, 2 * options.reach + 1, padding=options.reach
        )

    def forward(self, inputs: Tensors) -> Encoded:
        rows = inputs["word_rows"]
        joined = torch.cat(
            [nn.functional.embedding(rows, self.words(inputs)), self.pairs(inputs["pairs"])], -1
        )
        real = torch.arange(rows.shape[1], device=rows.device) < inputs["lengths"][:, None]
        return Encoded(self.window((self.dropout(joined) * real[..., None]).transpose(1, 2)).transpose(1, 2))


class LetterCnn(nn.Module):
    def __init__(self, letters: int, width: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, width, padding_idx=PADDING_ID)
        self.filters = nn.Conv1d(width, 2 * width, 3, padding=1)

    def forward(self, inputs: Tensors) -> Tensor:
        filtered: Tensor = self.filters(self.letters(inputs["letters"]).transpose(1, 2))
        return filtered.amax(-1)


class LetterLstm(nn.Module):
    def __init__(self, letters: int, width: int) -> None:
        super().__init__()
        self.letters = nn.Embedding(letters, width)
        self.lstms = BothWays(width, width)

    def forward(self, inputs: Tensors) -> Tensor:
        ahead, back, _ = self.lstms(self.letters(inputs["letters"]), inputs["letter_counts"])
        return _last_states(ahead, back, inputs["letter_counts"])


class SelfAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (
            nn.Linear(width, size) for size in (width // 2, width // 2, width)
        )

    def forward(self, states: Tensor, columns: Tensor) -> Tensor:
        attended = take_columns(states, columns.clamp(min=0))
        keys = self.key(attended)
        scores = self.query(states) @ keys.transpose(1, 2) / keys.shape[-1] ** 0.5
        read: Tensor = scores.masked_fill(columns[:, None] < 0, -torch.inf).softmax(-1) @ self.value(attended)
        return states + read


class WordLstmModule(EncoderModule):
    def __init__(self, options: WordLstmOptions, sizes: Mapping[str, int]) -> None:
        super().__init__()
        self.parts = nn.ModuleList([words := Words(options, sizes)])
        width, self.width = words.width, 2 * options.hidden_width
        if options.characters != "none":
            spelling = LetterCnn if options.characters == "cnn" else LetterLstm
            self.parts.append(spelling(sizes["letters"], options.character_width))
            width += 2 * options.character_width
        self.dropout = nn.Dropout(options.dropout)
        widths = [width, *[self.width] * (options.layers - 1)]
        self.layers = nn.ModuleList(BothWays(width, options.hidden_width) for width in widths)
        self.attention = SelfAttention(self.width) if options.attention else None

    def forward(self, inputs: Tensors) -> Encoded:
        words = torch.cat([part(inputs) for part in self.parts], dim=-1)
        states = nn.functional.embedding(inputs["word_rows"], words)
        for layer in self.layers:
            ahead, back, cell = layer(self.dropout(states), inputs["lengths"])
            states = torch.cat([ahead, back], dim=-1)
        if self.attention is not None:
            states = self.attention(states, inputs["attended"])
        return Encoded(states, _last_states(ahead, back, inputs["lengths"]), cell)
