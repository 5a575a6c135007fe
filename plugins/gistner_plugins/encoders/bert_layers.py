"""Runs a Hugging Face encoder for a few of its outputs. Most of the last layer's work is then saved."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from gistner_plugins.network import take_columns

BERT_FAMILY = ("bert", "roberta", "xlm-roberta", "camembert")
BERT_SHAPED = (*BERT_FAMILY, "longformer")  # the same weights, and the same results on short text
_RECOMPUTE_ABOVE = 8192  # sub-words; one long document's activations would otherwise fill the memory


def read_columns(model: Any, ids: Tensor, mask: Tensor, types: Tensor, columns: Tensor) -> Tensor:
    """`[row, column, width]`: the last states at each row's `columns`."""
    config = model.config
    if config.model_type not in BERT_FAMILY or getattr(config, "is_decoder", False):
        typed = {"token_type_ids": types} if getattr(config, "type_vocab_size", 0) > 1 else {}
        return take_columns(model(input_ids=ids, attention_mask=mask, **typed).last_hidden_state, columns)
    return read_as_bert(model, ids, mask, types, columns)


def read_as_bert(model: Any, ids: Tensor, mask: Tensor, types: Tensor, columns: Tensor) -> Tensor:
    config = model.config
    hidden = embed(model, ids, types)
    bias = as_bias(mask[:, None, None] > 0)
    *lower, last = model.encoder.layer
    for layer in lower:
        hidden = sparing_memory(partial(_layer, config, layer), hidden, hidden, bias)
    return sparing_memory(partial(_layer, config, last), hidden, take_columns(hidden, columns), bias)


def embed(model: Any, ids: Tensor, types: Tensor) -> Tensor:
    typed = model.config.type_vocab_size > 1
    hidden: Tensor = model.embeddings(input_ids=ids, token_type_ids=types if typed else torch.zeros_like(ids))
    return hidden


def as_bias(visible: Tensor) -> Tensor:
    return torch.where(visible, 0.0, -1e9)


def attend(config: Any, training: bool, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
    """Multi-head attention over `[row, column, width]` tensors."""
    query, key, value = (
        tensor.unflatten(-1, (config.num_attention_heads, -1)).transpose(1, 2)
        for tensor in (query, key, value)
    )
    dropout = config.attention_probs_dropout_prob * training
    attended = functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype), dropout)
    return attended.transpose(1, 2).flatten(2)


def feed_forward(layer: Any, attended: Tensor, residual: Tensor) -> Tensor:
    """All of a layer that follows its attention."""
    mixed = layer.attention.output(attended, residual)
    output: Tensor = layer.output(layer.intermediate(mixed), mixed)
    return output


def sparing_memory(layer: Callable[..., Tensor], hidden: Tensor, *more: Any) -> Tensor:
    large = (
        hidden.requires_grad
        and not torch.compiler.is_exporting()
        and hidden[..., 0].numel() > _RECOMPUTE_ABOVE
    )
    return checkpoint(layer, hidden, *more, use_reentrant=False) if large else layer(hidden, *more)


def _layer(config: Any, layer: Any, hidden: Tensor, asking: Tensor, bias: Tensor) -> Tensor:
    own = layer.attention.self
    attended = attend(config, layer.training, own.query(asking), own.key(hidden), own.value(hidden), bias)
    return feed_forward(layer, attended, asking)
