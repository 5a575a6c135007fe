"""The model folder: a versioned manifest and the checksummed files that it lists."""

import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

from pydantic import Field

from gistner.components import validate_options
from gistner.errors import ModelError, RecipeError
from gistner.recipe import Recipe
from gistner.span_scores import Calibration
from gistner.stages import Options, Weights

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
MODEL_CARD = "README.md"
SAFETENSORS = "weights.safetensors"
GRAPHS = "graphs"

_RESTORE = "Copy the whole model folder again, or train it again."


class Manifest(Options):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    labels: list[str]
    transition_counts: list[list[int]]
    plugins: dict[str, str]
    """The package that provided each stage."""
    extras: list[str] = Field(default_factory=list)
    calibration: Calibration = Field(default_factory=Calibration)
    """New in format 2."""
    training: dict[str, Any] = Field(default_factory=dict)
    """A record of the run, for people and for the trainer."""
    files: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of every file but the manifest and the card."""

    def weights(self, folder: Path) -> Weights:
        graphs = {
            path.stem: folder / path for path in map(Path, self.files) if path.match(f"{GRAPHS}/*.onnx")
        }
        return Weights(graphs, folder / SAFETENSORS if SAFETENSORS in self.files else None)


def read_manifest(folder: Path) -> Manifest:
    """Read the manifest, and check every file against it."""
    path = folder / MANIFEST
    try:
        values = json.loads(path.read_bytes())
        if values["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{path}: the model has format version {values['format_version']}, and this gistner "
                f"reads up to version {FORMAT_VERSION}. Upgrade gistner."
            )
        manifest: Manifest = validate_options(Manifest, values)
    except FileNotFoundError:
        raise ModelError(f"{path} is missing. Name a folder that `gistner train` wrote.") from None
    except (OSError, ValueError, KeyError, TypeError, RecipeError) as error:
        raise ModelError(f"{path} is damaged ({type(error).__name__}: {error}). {_RESTORE}") from None
    for name, digest in manifest.files.items():
        if Path(name).anchor or ".." in Path(name).parts:
            raise ModelError(f"{path} is damaged: it lists {name}, outside the folder. {_RESTORE}")
        if not (folder / name).is_file():
            raise ModelError(f"{folder / name} is missing. {_RESTORE}")
        if _digest(folder / name) != digest:
            raise ModelError(f"{folder / name} is damaged: its checksum is not the manifest's. {_RESTORE}")
    return manifest


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Seal a folder: list what it now holds."""
    files = {name: _digest(folder / name) for name in _contents(folder)}
    sealed = manifest.model_copy(update={"files": files, "format_version": FORMAT_VERSION})
    (folder / MANIFEST).write_text(sealed.model_dump_json(indent=1) + "\n", encoding="utf-8")


def check_replaceable(target: Path) -> None:
    """Refuse a target that holds anything but a model's own files, which `publish` would delete."""
    if target.exists() and not target.is_dir():
        raise ModelError(f"{target} is a file. Name a folder for the model.")
    if os.path.ismount(target):
        raise ModelError(f"{target} is a mount point, which cannot be replaced. Name a folder inside it.")
    try:
        own = {MANIFEST, MODEL_CARD, *json.loads((target / MANIFEST).read_bytes())["files"]}
    except OSError, ValueError, KeyError, TypeError:
        own = set()
    for path in target.rglob("*"):
        if not path.is_dir() and path.relative_to(target).as_posix() not in own:
            raise ModelError(f"{target} holds {path}, which is not part of a model. Name another folder.")


def publish(staged: Path, target: Path) -> None:
    """Move a sealed folder into place by renaming, so that `target` is never a part of a model."""
    check_replaceable(target)
    replaced = staged.with_name(f"{staged.name}.replaced")
    try:
        if target.exists():
            shutil.rmtree(replaced, ignore_errors=True)
            target.rename(replaced)
        staged.rename(target)
    finally:
        if replaced.exists() and not target.exists():  # stopped between the two renames
            replaced.rename(target)
    shutil.rmtree(replaced, ignore_errors=True)


def _contents(folder: Path) -> list[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(set(names) - {MANIFEST, MODEL_CARD})


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
