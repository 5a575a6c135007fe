"""The transformer of a neural selector, which is exported so that the model tags without torch."""

from pathlib import Path

import torch
from torch import nn

from gistner import Arrays, Context
from gistner_plugins.encoders.bert_layers import BERT_SHAPED, read_as_bert, read_columns
from gistner_plugins.encoders.pretrained import open_text_model
from gistner_plugins.encoders.transformer_module import longest_row
from gistner_plugins.network import Tensors
from gistner_plugins.selectors.neural import SbertOptions
from gistner_plugins.training.export import export_module, with_half_embeddings

_MAX_SUBWORDS = 128


class SentenceReader(nn.Module):
    def __init__(self, options: SbertOptions, context: Context) -> None:
        super().__init__()
        self.model, self.tokenizer, _ = open_text_model(options.checkpoint, context)
        self.tokenizer.enable_truncation(longest_row(self.model.config, _MAX_SUBWORDS))
        self.tokenizer.encode_special_tokens = True
        self._read = read_columns
        if self.model.config.model_type in BERT_SHAPED:
            self._read = read_as_bert
            self.model.encoder.layer = self.model.encoder.layer[: options.layers]
        self._threads = context.threads
        self.eval()

    def forward(self, inputs: Tensors) -> Tensors:
        ids = inputs["ids"]
        columns = torch.arange(ids.shape[1]).expand_as(ids)
        return {"states": self._read(self.model, ids, inputs["mask"], torch.zeros_like(ids), columns)}

    @torch.inference_mode()
    def run(self, inputs: Arrays) -> Arrays:
        if self._threads:
            torch.set_num_threads(self._threads)
        return {"states": self({name: torch.as_tensor(a) for name, a in inputs.items()})["states"].numpy()}

    def save(self, assets: Path) -> None:
        self.tokenizer.save(str(assets / "tokenizer.json"), pretty=False)
        sample = {name: torch.ones(2, 5, dtype=torch.int64) for name in ("ids", "mask")}
        export_module(with_half_embeddings(self), sample, assets / "reader.onnx")
