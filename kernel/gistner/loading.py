"""Opens a model by name or folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from gistner.components import Registered
from gistner.errors import GistnerError, ModelError, RecipeError, choices
from gistner.folder import MANIFEST, Manifest, read_manifest
from gistner.model import Model
from gistner.pipeline import Pipeline
from gistner.plugins import Registry, default_registry
from gistner.recipe import STAGE_KINDS, Choice, Recipe
from gistner.schemes import Scheme
from gistner.stages import Weights

DEFAULT_MODEL = "zh-news"


def load(
    model: str | Path | None = None,
    *,
    selector: str | None = None,
    decoder: str | None = None,
    overrides: Sequence[str] = (),
    runtime: str | None = None,
    threads: int | None = None,
    registry: Registry | None = None,
) -> Model:
    """Open a ready-made model, a folder, or what a model source knows, such as a Hugging Face name.

    With no name, zh-news, which then refuses other languages.
    """
    registry = registry or default_registry()
    folder = find_model(model, registry)
    manifest = read_manifest(folder)
    recipe = _recipe(manifest.recipe, manifest, folder, {"selector": selector, "decoder": decoder}, registry)
    if overrides:
        recipe = recipe.adjusted(overrides, registry)
    threads = threads or usable_cores()
    pipeline = _pipeline(recipe, manifest, folder, registry, threads)

    weights = manifest.weights(folder)
    entry = registry.get("runtime", runtime) if runtime else _best_runtime(weights, registry)
    with entry.blamed():
        engine = entry.load()()
        if not engine.rank(weights):
            raise ModelError(f"{folder} holds no weights that the {entry} can run. Leave the runtime unset.")
        run = engine.open(weights, pipeline.encoder, pipeline.tagger, threads)
    return Model(folder.name, manifest, pipeline, entry.component.name, run, chinese_only=model is None)


def swapped(
    model: Model, *, selector: str | None = None, decoder: str | None = None, registry: Registry | None = None
) -> Model:
    """A model with another selector or decoder, which shares this one's loaded weights."""
    registry, context = registry or default_registry(), model.pipeline.encoder.context
    swaps = {"selector": selector, "decoder": decoder}
    recipe = _recipe(model.pipeline.recipe, model.manifest, context.folder, swaps, registry)
    pipeline = _pipeline(recipe, model.manifest, context.folder, registry, context.threads)
    return replace(model, pipeline=pipeline)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def find_model(model: str | Path | None, registry: Registry | None = None) -> Path:
    """The folder that `load` would open. A model source may have to fetch or make it first."""
    registry = registry or default_registry()
    if model is None:
        return registry.get("model", DEFAULT_MODEL).path
    if model in registry.names("model") and not Path(model, MANIFEST).exists():
        model = registry.get("model", str(model)).path
    folder = Path(model).expanduser()
    if not (folder / MANIFEST).exists():
        for source in registry.all("model source"):
            with source.blamed():
                if made := source.load()(model, registry):
                    return Path(made)
    if not folder.is_dir():
        unknown = f"'{model}' is neither a folder nor one of: {choices(registry.names('model'))}."
        others = [source.component.summary for source in registry.all("model source")]
        raise ModelError(" ".join([unknown, *others, *registry.failures]))
    return folder.resolve()


def _pipeline(recipe: Recipe, manifest: Manifest, folder: Path, registry: Registry, threads: int) -> Pipeline:
    scheme = Scheme(recipe.scheme, manifest.labels)
    counts = np.array(manifest.transition_counts, dtype=object)
    if counts.shape != (len(scheme.tags) + 1,) * 2:
        raise ModelError(f"{folder / MANIFEST} is damaged: its labels do not fit its tags. Restore it.")
    pipeline = Pipeline(recipe, scheme, counts.astype(np.int64), folder, registry, threads)
    if recipe.selector.name != manifest.recipe.selector.name:
        with pipeline.entries["selector"].blamed():
            pipeline.stages["selector"].swap_in()
    return pipeline


def _recipe(
    recipe: Recipe, manifest: Manifest, folder: Path, swaps: dict[str, str | None], registry: Registry
) -> Recipe:
    for stage, kind in STAGE_KINDS.items():
        saved, swap = getattr(recipe, stage), swaps.get(stage)
        if swap and swap != saved.name:
            trained = getattr(manifest.recipe, stage)
            choice = trained if swap == trained.name else Choice(name=registry.get(kind, swap).component.name)
            recipe = recipe.model_copy(update={stage: choice})
        elif saved and saved.name not in registry.names(kind):
            package = manifest.plugins.get(stage, "its plugin")
            missing = f"{folder} needs the {kind} '{saved.name}'. Install {package}."
            raise ModelError(" ".join([missing, *registry.failures]))
    try:
        return recipe.resolved(registry)
    except RecipeError as error:
        raise ModelError(f"{folder / MANIFEST}: {error}") from None


def _best_runtime(weights: Weights, registry: Registry) -> Registered:
    def rank(entry: Registered) -> int:
        try:
            with entry.blamed():
                return int(entry.load()().rank(weights))
        except GistnerError:
            return 0  # a broken runtime stops only those who ask for it

    return max(registry.all("runtime"), key=rank)
