"""Opens Hugging Face checkpoints, by name or folder, without running any code of theirs."""

from typing import Any

import torch
import transformers

from gistner import RecipeError

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


def _open(loader: Any, checkpoint: str, **settings: Any) -> Any:
    try:
        return loader.from_pretrained(checkpoint, trust_remote_code=False, **settings)
    except (OSError, ValueError) as error:
        raise RecipeError(
            f"Cannot open the checkpoint '{checkpoint}'. Name a Hugging Face model or its folder. "
            f"({str(error).splitlines()[0]})"
        ) from error


def load_config(checkpoint: str) -> Any:
    return _open(transformers.AutoConfig, checkpoint)


def load_tokenizer(checkpoint: str) -> Any:
    return _open(transformers.AutoTokenizer, checkpoint)


def backend_of(tokenizer: Any) -> tuple[Any, int]:
    """The torch-free tokenizer, and the id that stands for unknown text."""
    backend, unknown = tokenizer.backend_tokenizer, tokenizer.unk_token_id
    backend.no_padding()
    backend.no_truncation()
    return backend, (tokenizer.pad_token_id or 0) if unknown is None else unknown


def load_model(checkpoint: str, **settings: Any) -> Any:
    return _open(transformers.AutoModel, checkpoint, dtype=torch.float32, **settings)
