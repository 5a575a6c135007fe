"""Opens Hugging Face checkpoints, by name or folder, without running any code of theirs."""

import os
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from gistner import RecipeError
from gistner_plugins.hugging_face.names import split_revision

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
# Otherwise a checkpoint without safetensors makes transformers ask a web service to convert it.
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"


def _open(loader: Any, checkpoint: str, **settings: Any) -> Any:
    name, revision = split_revision(checkpoint)
    try:
        return loader.from_pretrained(name, revision=revision, trust_remote_code=False, **settings)
    except UnpicklingError as error:
        raise RecipeError(
            f"The weights of '{checkpoint}' are damaged, or are a pickle of more than tensors, "
            "which gistner does not run. Use a copy in safetensors."
        ) from error
    except (OSError, ValueError, SafetensorError) as error:
        raise RecipeError(
            f"Cannot open the checkpoint '{checkpoint}'. Name a Hugging Face model or its folder. "
            f"({str(error).splitlines()[0]})"
        ) from error


def load_config(checkpoint: str) -> Any:
    return _open(transformers.AutoConfig, checkpoint)


def load_tokenizer(checkpoint: str) -> Any:
    tokenizer = _open(transformers.AutoTokenizer, checkpoint)
    if not tokenizer.is_fast:
        raise RecipeError(
            f"'{checkpoint}' has a {type(tokenizer).__name__}, which the tokenizers library cannot run. "
            "Choose a checkpoint with a tokenizer.json."
        )
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:  # what transformers makes up from no files
        raise RecipeError(f"'{checkpoint}' has no tokenizer. Save it there with tokenizer.save_pretrained.")
    return tokenizer


def backend_of(tokenizer: Any) -> tuple[Any, int]:
    """The torch-free tokenizer, and the id that stands for unknown text."""
    backend, unknown = tokenizer.backend_tokenizer, tokenizer.unk_token_id
    backend.no_padding()
    backend.no_truncation()
    return backend, (tokenizer.pad_token_id or 0) if unknown is None else unknown


def load_model(checkpoint: str, **settings: Any) -> Any:
    return _open(transformers.AutoModel, checkpoint, dtype=torch.float32, **settings)


def load_token_classifier(checkpoint: str, config: Any) -> Any:
    loader = transformers.AutoModelForTokenClassification
    settings = {"weights_only": True, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, report = _open(loader, checkpoint, config=config, dtype=torch.float32, **settings)
    if random := [*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])]:
        raise RecipeError(
            f"'{checkpoint}' is not a trained token classifier: it has no {min(random)} "
            "that fits its config.json."
        )
    return model
