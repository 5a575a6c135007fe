import torch
from torch import Tensor, nn

from gistner import Array
from gistner_plugins.encoders.pretrained import start_rows
from gistner_plugins.network import Encoded, Tensors, mean_embedding
from gistner_plugins.taggers.keyword_crf import KeywordCrfOptions
from gistner_plugins.taggers.lattice_modules import CrfModule


class KeywordCrfModule(CrfModule):
    def __init__(self, width: int, tag_count: int, options: KeywordCrfOptions, vectors: Array) -> None:
        super().__init__(2 * options.attention_width, tag_count, options.dropout)
        self.keywords = nn.Embedding(len(vectors), options.keyword_width)
        # Equation 6 is not scaled, so long vectors would start the softmax saturated.
        nn.init.normal_(self.keywords.weight, std=options.keyword_width**-0.5)
        start_rows(self.keywords.weight, slice(None), vectors)
        self.query = nn.Linear(width, options.attention_width, bias=False)
        self.key = nn.Linear(options.keyword_width, options.attention_width, bias=False)
        self.value = nn.Linear(options.keyword_width, options.attention_width, bias=False)

    def features(self, encoded: Encoded, inputs: Tensors) -> Tensor:
        """Equations 2 to 9. With no keywords, r is zero."""
        rows = inputs["keyword_rows"]
        words = mean_embedding(self.keywords, rows)
        query = self.query(encoded.states)
        scores = query @ self.key(words).transpose(1, 2)
        weights = scores.masked_fill(rows[:, None, :, 0] < 0, -1e9).softmax(-1)
        return torch.cat([query, weights @ self.value(words)], dim=-1)
