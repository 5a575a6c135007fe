"""What other stages borrow from a pretrained encoder: its layers, or its embeddings as word vectors."""

from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer

from gistner import SAFETENSORS, Array, Context
from gistner_plugins.encoders.checkpoints import backend_of, load_model, load_tokenizer
from gistner_plugins.encoders.transformer import MULTILINGUAL_CHECKPOINT, TransformerEncoder
from gistner_plugins.language.word_lists import read_vectors
from gistner_plugins.language.word_vectors import WordVectors


class TextModel(NamedTuple):
    model: Any
    tokenizer: Tokenizer
    unknown: int


def open_text_model(checkpoint: str, context: Context) -> TextModel:
    """With no checkpoint named, the model's own transformer, as trained if it has been."""
    encoder = context.encoder
    if checkpoint or not isinstance(encoder, TransformerEncoder):
        checkpoint = checkpoint or MULTILINGUAL_CHECKPOINT
        return TextModel(load_model(checkpoint), *backend_of(load_tokenizer(checkpoint)))
    trained = context.folder / SAFETENSORS
    module = encoder.module(pretrained=not trained.exists())
    if trained.exists():
        saved = load_file(trained)
        # Not strict: the tagger's weights are there too, and tied ones are saved once.
        module.load_state_dict({name.removeprefix("encoder."): saved[name] for name in saved}, strict=False)
    return TextModel(module.model.eval(), encoder.open_tokenizer(), encoder.layout.unknown)


def word_vectors(source: str, width: int, context: Context, checkpoint: str = "") -> WordVectors:
    """From a word2vec file or, with none named, from a transformer's embeddings. At most `width` wide."""
    if source:
        words, table = read_vectors(source)
        return WordVectors(narrowed(table, width), words)
    model, tokenizer, unknown = open_text_model(checkpoint, context)
    table = principal_components(model.get_input_embeddings().weight.detach(), width).numpy()
    return WordVectors(table, tokenizer=tokenizer, unknown=unknown)


def narrowed(table: Array, width: int) -> Array:
    return table if table.shape[1] <= width else principal_components(torch.as_tensor(table), width).numpy()


def principal_components(vectors: torch.Tensor, width: int) -> torch.Tensor:
    vectors = torch.nn.functional.normalize(vectors - vectors.mean(0))
    reduced: torch.Tensor = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[:width].T
    return reduced


@torch.no_grad()
def start_rows(table: torch.Tensor, rows: Any, vectors: Any) -> None:
    """Put vectors into a new embedding table, at the scale of its random values."""
    vectors = torch.as_tensor(vectors, dtype=torch.float32)
    table[rows, : vectors.shape[1]] = vectors * table.std() / vectors.std(correction=0).clamp(min=1e-6)
