import torch
from torch import Tensor, nn

from gistner_plugins.network import Encoded, TaggerModule, Tensors
from gistner_plugins.taggers.seq2seq import STEP_GRAPH, Seq2SeqOptions


class TagDecoder(nn.Module):
    """Step t reads position t and the tag before it. `previous` is that tag plus 1, or 0 at the start."""

    def __init__(self, width: int, tag_count: int) -> None:
        super().__init__()
        self.previous = nn.Embedding(tag_count + 1, width, padding_idx=0)
        self.lstm = nn.LSTM(width, width, batch_first=True)
        self.emit = nn.Linear(2 * width, tag_count)

    def forward(self, inputs: Tensors) -> Tensors:
        """One step."""
        weight_in, weight_hidden, bias_in, bias_hidden = self.lstm.parameters()
        gates = nn.functional.linear(inputs["token"] + self.previous(inputs["previous"]), weight_in, bias_in)
        gates = gates + nn.functional.linear(inputs["hidden"], weight_hidden, bias_hidden)
        entry, forget, candidate, output = gates.chunk(4, dim=-1)
        cell = forget.sigmoid() * inputs["cell"] + entry.sigmoid() * candidate.tanh()
        hidden = output.sigmoid() * cell.tanh()
        return {"scores": self._scores(hidden, inputs["token"]), "hidden": hidden, "cell": cell}

    def along(self, tags: Tensor, tokens: Tensor, cell: Tensor) -> Tensor:
        """Every step's scores at once, given the gold tags before it."""
        previous = self.previous(nn.functional.pad(tags[:, :-1] + 1, (1, 0)))
        cell = cell.float()[None]
        with torch.autocast(tokens.device.type, enabled=False):  # recurrence compounds bf16's rounding
            hidden, _ = self.lstm(tokens.float() + previous, (torch.zeros_like(cell), cell))
        return self._scores(hidden, tokens)

    def _scores(self, hidden: Tensor, tokens: Tensor) -> Tensor:
        scores: Tensor = self.emit(torch.cat([hidden, tokens], dim=-1)).float().log_softmax(-1)
        return scores


class Seq2SeqModule(TaggerModule):
    def __init__(self, options: Seq2SeqOptions, encoder_width: int, tag_count: int) -> None:
        super().__init__()
        self.options, width = options, options.width

        def from_encoder() -> nn.Module:
            return nn.Sequential(nn.Dropout(options.dropout), nn.Linear(encoder_width, width))

        self.classifier = nn.Sequential(from_encoder(), nn.ReLU(), nn.Linear(width, 1))
        self.token, self.cell = from_encoder(), from_encoder()
        self.start = nn.Linear(1, width)
        self.decoder = TagDecoder(width, tag_count)

    def forward(self, encoded: Encoded, inputs: Tensors) -> Tensors:
        states = encoded.states
        positions = torch.arange(states.shape[1], device=states.device)[None, :, None]
        final = encoded.final
        if final is None:
            final = states.masked_fill(positions >= inputs["lengths"][:, None, None], -torch.inf).amax(1)
        logit = self.classifier(final).float()
        tokens = self.token(states)
        if self.options.start_from_classifier:
            tokens = tokens + self.start(logit.sigmoid())[:, None] * (positions == 0)
        cell = self.cell(final if encoded.cell is None else encoded.cell)
        return {"tokens": tokens, "cell": cell, "logit": logit[:, 0], "probability": logit[:, 0].sigmoid()}

    def loss(self, encoded: Encoded, inputs: Tensors, tags: Tensor, mask: Tensor) -> Tensor:
        outputs = self(encoded, inputs)
        scores = self.decoder.along(tags, outputs["tokens"], outputs["cell"])
        has_entity = ((tags > 0) & mask).any(1).float()
        sentences = nn.functional.binary_cross_entropy_with_logits(outputs["logit"], has_entity)
        return nn.functional.nll_loss(scores[mask], tags[mask]) + self.options.classifier_weight * sentences

    def extra_graphs(self) -> dict[str, nn.Module]:
        return {STEP_GRAPH: self.decoder}
