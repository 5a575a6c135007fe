"""The conv encoder's torch module."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from gistner_plugins.encoders.conv import ConvOptions
from gistner_plugins.encoders.conv_lexicon import FEATURES
from gistner_plugins.encoders.conv_vocabulary import AFFIX_BUCKETS, SHAPES, UNKNOWN_ID, Vocabulary
from gistner_plugins.network import Encoded, EncoderModule, Tensors


def _table(rows: int, width: int, scale: float) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=scale)
    return table


class _Convolution(nn.Module):
    """A residual convolution of three taps, written as a gather and one matrix product."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.linear = nn.Linear(3 * width, width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, taps: Tensor) -> Tensor:
        gathered = functional.embedding(taps, self.norm(states)).flatten(1)
        change: Tensor = self.dropout(self.linear(gathered).relu())
        return functional.embedding(taps[:, 1], states) + change


class ConvModule(EncoderModule):
    def __init__(self, options: ConvOptions, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.options = options
        self.width = width = options.width
        self.tokens = _table(vocabulary.size, width, 0.3)
        self.shapes = _table(2 * SHAPES, width, 0.01)
        self.affixes = _table(AFFIX_BUCKETS, options.bigram_width, 0.01)
        self.bigrams = _table(len(vocabulary.bigrams) + 1, options.bigram_width, 0.01)
        self.words = _table(FEATURES, options.bigram_width, 0.01) if options.lexicon else None
        self.widen = nn.Linear(options.bigram_width, width, bias=False)
        self.dropout = nn.Dropout(options.dropout)
        self.shared = nn.ModuleList(_Convolution(width, options.dropout) for _ in options.shared_dilations)
        self.fuse = nn.Linear(2 * width, width)
        self.summarise = nn.Linear(width, width) if options.pool_gist else None
        self.spread = nn.Linear(width, width, bias=False) if options.pool_gist else None
        self.title = nn.ModuleList(_Convolution(width, options.dropout) for _ in options.title_dilations)
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensors) -> Encoded:
        tokens = self._forget(inputs["tokens"], self.options.token_dropout, UNKNOWN_ID)
        bigrams = self._forget(inputs["bigrams"], self.options.bigram_dropout, 0)
        lexical = self.bigrams(bigrams) + self.affixes(inputs["affixes"])
        if self.words is not None:
            lexical = lexical + self.words(self._forget(inputs["words"], self.options.token_dropout, 0)).sum(
                1
            )
        states = self.dropout(self.tokens(tokens) + self.shapes(inputs["shapes"]) + self.widen(lexical))
        for index, layer in enumerate(self.shared):
            states = layer(states, inputs[f"shared_{index}"])

        found = (inputs["aligned"] > 0).to(states.dtype)
        weights = found / found.sum(-1, keepdim=True).clamp(min=1)
        in_gist = (weights[:, :, None] @ functional.embedding(inputs["aligned"], states)).flatten(1)
        evidence = self.fuse(in_gist)
        if self.summarise and self.spread:
            cues = functional.embedding(inputs["gists"], self.summarise(states).relu())
            summaries = (cues * (inputs["gists"] > 0)[..., None]).amax(1)
            evidence = evidence + functional.embedding(inputs["owners"], self.spread(summaries))
        states = functional.embedding(inputs["title_0"][:, 1], states) + evidence
        for index, layer in enumerate(self.title):
            states = layer(states, inputs[f"title_{index}"])
        return Encoded(functional.embedding(inputs["positions"], self.norm(states)))

    def _forget(self, ids: Tensor, share: float, unknown: int) -> Tensor:
        if not self.training:
            return ids
        return ids.masked_fill((torch.rand(ids.shape, device=ids.device) < share) & (ids > 0), unknown)
