"""Longformer attention (Beltagy et al., 2020) with the title as its global tokens.

The weights are those of Hugging Face's LongformerModel, whose own forward pass does not export.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import LongformerConfig, LongformerModel

from gistner import RecipeError
from gistner_plugins.encoders.bert_layers import (
    BERT_SHAPED,
    as_bias,
    attend,
    embed,
    feed_forward,
    sparing_memory,
)
from gistner_plugins.encoders.checkpoints import load_model
from gistner_plugins.encoders.longformer import LongformerOptions
from gistner_plugins.encoders.transformer import TransformerOptions
from gistner_plugins.encoders.transformer_module import TransformerModule, cut_config
from gistner_plugins.network import Tensors, take_columns

_KEPT_SETTINGS = (
    "vocab_size", "type_vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers",
    "num_attention_heads", "hidden_act", "layer_norm_eps", "hidden_dropout_prob",
    "attention_probs_dropout_prob",
)  # fmt: skip
_POSITIONS = "embeddings.position_embeddings.weight"


def longformer_config(options: LongformerOptions) -> Any:
    config = cut_config(options)
    if config.model_type not in BERT_SHAPED:
        raise RecipeError(
            f"{options.checkpoint} is a {config.model_type} model. The longformer encoder takes one of: "
            f"{', '.join(BERT_SHAPED)}."
        )
    pad = config.pad_token_id or 0
    return LongformerConfig(
        **{name: getattr(config, name) for name in _KEPT_SETTINGS},
        pad_token_id=pad,
        max_position_embeddings=options.max_length + pad + 2,
        attention_window=[options.window] * config.num_hidden_layers,
    )


class LongformerModule(TransformerModule):
    def pretrained_model(self, options: TransformerOptions, config: Any) -> Any:
        """Positions repeat as far as needed, and global projections that are missing start as local ones."""
        source = load_model(options.checkpoint, config=cut_config(options))
        model, known = LongformerModel(config), source.state_dict()
        weights = {
            name: known.get(name, known.get(name.replace("_global", ""), fresh))
            for name, fresh in model.state_dict().items()
        }
        first = config.pad_token_id + 1
        learnt = known[_POSITIONS][0 if source.config.model_type == "bert" else first :]
        weights[_POSITIONS] = learnt[(torch.arange(config.max_position_embeddings) - first) % len(learnt)]
        model.load_state_dict(weights)
        return model

    def title_states(self, inputs: Tensors) -> Tensor:
        hidden = embed(self.model, inputs["input_ids"], inputs["token_type_ids"])
        everything = as_bias(inputs["attention_mask"][:, None, None] > 0)
        *lower, last = self.model.encoder.layer
        for layer in lower:
            hidden = sparing_memory(partial(self._layer, layer), hidden, everything, inputs)
        title = take_columns(hidden, inputs["title_columns"])
        return feed_forward(last, self._global(last, title, hidden, everything), title)

    def _layer(self, layer: Any, hidden: Tensor, everything: Tensor, inputs: Tensors) -> Tensor:
        title = take_columns(hidden, inputs["title_columns"])
        columns = torch.arange(hidden.shape[1], device=hidden.device)
        is_title = columns < inputs["title_ends"][:, None]
        in_title = take_columns(self._global(layer, title, hidden, everything), columns * is_title)
        attended = torch.where(is_title[..., None], in_title, self._local(layer, hidden, inputs))
        return feed_forward(layer, attended, hidden)

    def _global(self, layer: Any, title: Tensor, hidden: Tensor, everything: Tensor) -> Tensor:
        own = layer.attention.self
        query, key, value = own.query_global(title), own.key_global(hidden), own.value_global(hidden)
        return attend(self.model.config, layer.training, query, key, value, everything)

    def _local(self, layer: Any, hidden: Tensor, inputs: Tensors) -> Tensor:
        own = layer.attention.self

        def gathered(states: Tensor, name: str) -> Tensor:
            return functional.embedding(inputs[name], states.flatten(0, 1))

        query = gathered(own.query(hidden), "block_queries")
        key, value = gathered(own.key(hidden), "block_keys"), gathered(own.value(hidden), "block_keys")
        bias = as_bias(inputs["block_mask"][:, None])
        return gathered(attend(self.model.config, layer.training, query, key, value, bias), "block_outputs")
