"""The transformer encoder's torch module, and what it keeps of a checkpoint."""

from pathlib import Path

import torch
from torch.nn import functional
from transformers import AutoModel

from gistner import RecipeError
from gistner_plugins.encoders.checkpoints import load_config, load_model, load_tokenizer
from gistner_plugins.encoders.transformer import PairLayout, TransformerOptions
from gistner_plugins.network import Encoded, EncoderModule, Tensors


def save_checkpoint_assets(options: TransformerOptions, assets: Path) -> PairLayout:
    config = load_config(options.checkpoint)
    if options.layers:
        if options.layers > config.num_hidden_layers:
            raise RecipeError(
                f"encoder.layers = {options.layers}, but {options.checkpoint} has {config.num_hidden_layers}."
            )
        config.num_hidden_layers = options.layers
        if getattr(config, "layer_types", None):
            config.layer_types = config.layer_types[: options.layers]
    config.save_pretrained(assets)

    tokenizer = load_tokenizer(options.checkpoint)
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    backend.save(str(assets / "tokenizer.json"), pretty=False)
    pair = backend.encode("a", "b")
    title, gist = ([i for i, side in enumerate(pair.sequence_ids) if side == wanted] for wanted in (0, 1))
    pad = tokenizer.pad_token_id or 0
    # RoBERTa and its kin number their positions from 2.
    positions = getattr(config, "max_position_embeddings", options.max_length + 2) - 2
    return PairLayout(
        before=pair.ids[: title[0]],
        between=pair.ids[title[-1] + 1 : gist[0]],
        after=pair.ids[gist[-1] + 1 :],
        gist_type=pair.type_ids[gist[0]],
        pad=pad,
        unknown=pad if tokenizer.unk_token_id is None else tokenizer.unk_token_id,
        max_length=min(options.max_length, tokenizer.model_max_length, positions),
    )


class TransformerModule(EncoderModule):
    def __init__(self, options: TransformerOptions, assets: Path, pretrained: bool) -> None:
        super().__init__()
        config = load_config(str(assets))
        if pretrained:
            self.model = load_model(options.checkpoint, config=config)
        else:
            self.model = AutoModel.from_config(config, dtype=torch.float32, trust_remote_code=False)
        self.model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
        self.width = config.hidden_size
        self._input_names = ["input_ids", "attention_mask"]
        if getattr(config, "type_vocab_size", 0) > 1:
            self._input_names.append("token_type_ids")

    def forward(self, inputs: Tensors) -> Encoded:
        hidden = self.model(**{name: inputs[name] for name in self._input_names}).last_hidden_state
        flat = hidden.flatten(0, 1)
        first_rows = inputs["positions"][:, 0] // hidden.shape[1]
        return Encoded(
            functional.embedding(inputs["positions"], flat), hidden[:, 0].index_select(0, first_rows)
        )
