"""The transformer encoder's torch module, and what it keeps of a checkpoint."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from gistner import RecipeError
from gistner_plugins.encoders.bert_layers import read_columns
from gistner_plugins.encoders.checkpoints import backend_of, load_config, load_model, load_tokenizer
from gistner_plugins.encoders.transformer import PairLayout, TransformerOptions
from gistner_plugins.network import Encoded, EncoderModule, Tensors


def cut_config(options: TransformerOptions) -> Any:
    """The checkpoint's configuration, with only the layers that the options keep."""
    config = load_config(options.checkpoint)
    if options.layers:
        if options.layers > config.num_hidden_layers:
            raise RecipeError(
                f"encoder.layers = {options.layers}, but {options.checkpoint} has {config.num_hidden_layers}."
            )
        config.num_hidden_layers = options.layers
        for name in ("layer_types", "attention_window"):
            if isinstance(values := getattr(config, name, None), list):
                setattr(config, name, values[: options.layers])
    return config


def longest_row(config: Any, wanted: int) -> int:
    # RoBERTa and its kin number their positions from 2.
    return min(wanted, int(getattr(config, "max_position_embeddings", wanted + 2)) - 2)


def save_checkpoint_assets(checkpoint: str, config: Any, max_length: int, assets: Path) -> PairLayout:
    config.save_pretrained(assets)
    tokenizer = load_tokenizer(checkpoint)
    backend, unknown = backend_of(tokenizer)
    backend.save(str(assets / "tokenizer.json"), pretty=False)
    pair = backend.encode("a", "b")
    title, gist = ([i for i, side in enumerate(pair.sequence_ids) if side == wanted] for wanted in (0, 1))
    if config.model_type != "longformer":  # a converted one outgrows its tokenizer's limit
        max_length = min(max_length, tokenizer.model_max_length)
    return PairLayout(
        before=pair.ids[: title[0]],
        between=pair.ids[title[-1] + 1 : gist[0]],
        after=pair.ids[gist[-1] + 1 :],
        gist_type=pair.type_ids[gist[0]],
        pad=tokenizer.pad_token_id or 0,
        unknown=unknown,
        max_length=longest_row(config, max_length),
    )


class TransformerModule(EncoderModule):
    def __init__(self, options: TransformerOptions, assets: Path, pretrained: bool) -> None:
        super().__init__()
        config = load_config(str(assets))
        if pretrained:
            self.model = self.pretrained_model(options, config)
        else:
            self.model = AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
        self.model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
        self.width = config.hidden_size

    def pretrained_model(self, options: TransformerOptions, config: Any) -> Any:
        return load_model(options.checkpoint, config=config)

    def title_states(self, inputs: Tensors) -> Tensor:
        names = ("input_ids", "attention_mask", "token_type_ids", "title_columns")
        return read_columns(self.model, *(inputs[name] for name in names))

    def forward(self, inputs: Tensors) -> Encoded:
        hidden, length = self.title_states(inputs), inputs["input_ids"].shape[1]
        rows = inputs["positions"] // length
        positions = inputs["positions"] - rows * (length - hidden.shape[1])
        return Encoded(
            functional.embedding(positions, hidden.flatten(0, 1)), hidden[:, 0].index_select(0, rows[:, 0])
        )
