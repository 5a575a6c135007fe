"""Gives a model folder for a Hugging Face token classifier. Each is converted once, into a cache."""

import hashlib
import json
import os
import re
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from gistner import ModelError, Recipe, Registry, needs_extra, publish, read_recipe, validate_options
from gistner_plugins.hugging_face.names import is_hub_name, split_revision

CONVERSION_VERSION = 1  # raise it when a checkpoint should be converted again
ENCODER = "token-classifier"
CONFIG = "config.json"

_CHECKPOINT_SUFFIXES = (".json", ".txt", ".model", ".safetensors", ".bin")
_PLUGINS = Path(__file__).parent.parent
_CARDS = {_PLUGINS / "recipes/en-news.toml": _PLUGINS / "models/en-news/README.md"}
_HUB_SECONDS = 30
_is_commit = re.compile("[0-9a-f]{40}").fullmatch


def model_folder(model: str | Path, registry: Registry) -> Path | None:
    """`model` is a name on the hub, a checkpoint's folder, or a recipe that names either."""
    path = Path(model).expanduser()
    if path.suffix == ".toml" and path.is_file():
        name, recipe = path.stem, read_recipe(path, registry=registry)
        if recipe.encoder.name != ENCODER or recipe.tagger.name not in ("softmax", "lenient-softmax"):
            raise ModelError(
                f"{path} is a recipe that needs training. Only the encoder '{ENCODER}' with a softmax "
                "tagger needs none. Name the folder that `gistner train` writes."
            )
    elif (path / CONFIG).is_file():
        name, recipe = path.resolve().name, _plain_recipe(str(path.resolve()), registry)
    elif isinstance(model, str) and is_hub_name(model):
        name, recipe = Path(split_revision(model)[0]).name, _plain_recipe(model, registry)
    else:
        return None

    checkpoint: str = recipe.encoder.model_dump()["checkpoint"]
    if Path(checkpoint).is_dir():
        contents = _digests(Path(checkpoint))
    else:
        contents, checkpoint = {}, _pinned(checkpoint)
        recipe = recipe.model_copy(
            update={"encoder": recipe.encoder.model_copy(update={"checkpoint": checkpoint})}
        )
    identity = json.dumps([CONVERSION_VERSION, recipe.model_dump(mode="json"), contents], sort_keys=True)
    folder = _cache() / hashlib.sha256(identity.encode()).hexdigest()[:16] / name
    if not folder.exists():
        _check_kind(checkpoint)
        _convert(recipe, folder, _CARDS.get(path), registry)
    return folder


def _plain_recipe(checkpoint: str, registry: Registry) -> Recipe:
    stages = {"encoder": {"name": ENCODER, "checkpoint": checkpoint}, "tagger": {"name": "lenient-softmax"}}
    recipe: Recipe = validate_options(Recipe, {"description": "A Hugging Face token classifier.", **stages})
    return recipe.resolved(registry)


def _cache() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "gistner")
    return Path(os.environ.get("GISTNER_CACHE") or default).expanduser().resolve()


def _digests(folder: Path) -> dict[str, str]:
    digests = {}
    for path in folder.iterdir():
        if path.suffix in _CHECKPOINT_SUFFIXES and path.is_file():
            with path.open("rb") as stream:
                digests[path.name] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digests


def _pinned(checkpoint: str) -> str:
    name, revision = split_revision(checkpoint)
    return checkpoint if _is_commit(revision) else f"{name}@{_hub_config(checkpoint).parent.name}"


def _hub_config(checkpoint: str) -> Path:
    """The file, in a folder that is named after its commit. The hub is asked only if it was never fetched."""
    import huggingface_hub as hub
    from huggingface_hub import errors

    name, revision = split_revision(checkpoint)
    try:
        if isinstance(cached := hub.try_to_load_from_cache(name, CONFIG, revision=revision), str):
            return Path(cached)
        # With no network this fails at once, where a download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(name, CONFIG, revision=revision), timeout=_HUB_SECONDS)
        return Path(hub.hf_hub_download(name, CONFIG, revision=revision))
    except errors.RemoteEntryNotFoundError:
        raise ModelError(f"'{checkpoint}' has no {CONFIG}, so it is not a transformers checkpoint.") from None
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        raise ModelError(
            f"'{checkpoint}' is no folder, and the Hugging Face hub does not offer it. Check the spelling; "
            f"a private or gated model needs `hf auth login`. ({str(error).splitlines()[0]})"
        ) from error
    except Exception as error:  # the classes of connection errors change with the hub's HTTP library
        raise ModelError(
            f"'{checkpoint}' is not on this machine, and fetching it from the Hugging Face hub failed. "
            f"Check the network, or name a folder. ({type(error).__name__}: {error})"
        ) from error


def _check_kind(checkpoint: str) -> None:
    """Before torch is imported and any weights are fetched."""
    path = Path(checkpoint, CONFIG) if Path(checkpoint).is_dir() else _hub_config(checkpoint)
    try:
        kinds = json.loads(path.read_bytes()).get("architectures")
    except (OSError, ValueError, AttributeError) as error:
        raise ModelError(f"{path} is not a checkpoint's configuration ({error}).") from None
    if kinds and not any(kind.endswith("ForTokenClassification") for kind in kinds):
        raise ModelError(
            f"'{checkpoint}' is a {kinds[0]}, not a token classifier. Name a checkpoint that tags entities, "
            "or train on this one: gistner train --set encoder.checkpoint=..."
        )


def _convert(recipe: Recipe, folder: Path, card: Path | None, registry: Registry) -> None:
    with needs_extra("train"):
        from gistner_plugins.hugging_face.conversion import convert

    staged = folder.with_name(f".{folder.name}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(".lock")):
            if folder.exists():  # another process converted it meanwhile
                return
            print(f"converting {folder.name}, once, into {folder}", file=sys.stderr)
            shutil.rmtree(staged, ignore_errors=True)  # from a process that was killed
            try:
                convert(recipe, staged, card, registry)
                publish(staged, folder)
            finally:
                shutil.rmtree(staged, ignore_errors=True)
    except OSError as error:
        raise ModelError(f"Cannot write {folder} ({error}). Set GISTNER_CACHE to another folder.") from error
