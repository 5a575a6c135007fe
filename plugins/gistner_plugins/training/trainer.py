"""One training run, from documents to a published model folder."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from gistner import (
    Document,
    Model,
    ModelError,
    Recipe,
    Registry,
    check_replaceable,
    default_registry,
    publish,
    read_manifest,
    validate_options,
)
from gistner_plugins.training.examples import UNMARKED
from gistner_plugins.training.fitting import Fitting, Sources
from gistner_plugins.training.gate import choose_threshold
from gistner_plugins.training.language import for_language_of
from gistner_plugins.training.saving import save_model_folder
from gistner_plugins.training.settings import Settings
from gistner_plugins.training.workspace import STAGED, discard_workspace, open_workspace


def train(
    recipe: Recipe,
    documents: Sequence[Document],
    dev_documents: Sequence[Document],
    output: Path,
    registry: Registry | None = None,
    *,
    unlabelled: Sequence[Document] = (),
    teacher: Model | None = None,
    start: Model | None = None,
) -> None:
    """Train into `output`. An unfinished run lives beside it, and the same call resumes it."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    sources = Sources(documents, dev_documents, unlabelled, teacher, start)
    recipe, settings = settled(recipe, sources)
    output = output.resolve()
    check_replaceable(output)
    models = [model.fingerprint for model in (teacher, start) if model]
    run = run_digest(recipe, documents, dev_documents, unlabelled, models=models)
    if _saved_run(output) == run:
        discard_workspace(output, run)  # left behind if the run was killed at its very end
        console.print(f"{output} is already trained with this recipe and data")
        return

    with open_workspace(output, run) as workspace:
        fitting = Fitting(recipe, settings, sources, workspace, registry or default_registry(), console)
        loop, pipeline, dev = fitting.run(), fitting.pipeline, fitting.dev
        choose_threshold(pipeline, loop.network.run, dev, console)
        record = {
            "run": run,
            "train_documents": len(documents) + len(unlabelled),
            "dev_documents": len(dev_documents),
            "dev_f1": loop.history.dev_f1,
            "best_epoch": loop.history.best_epoch,
        }
        save_model_folder(workspace / STAGED, loop.network, pipeline, dev, settings, record, console)
        publish(workspace / STAGED, output)
    console.print(
        f"saved {output}: epoch {loop.history.best_epoch}, dev F1 {100 * max(loop.history.dev_f1):.2f}"
    )


def settled(recipe: Recipe, sources: Sources) -> tuple[Recipe, Settings]:
    """The recipe as the model will record it, with nothing left to a default or to the data."""
    settings: Settings = validate_options(Settings, recipe.training, "training.")
    recipe = for_language_of(recipe, [*sources.labelled, *sources.unlabelled])
    scheme = sources.teacher.pipeline.scheme.name if sources.teacher else recipe.scheme
    return recipe.model_copy(update={"training": settings.model_dump(), "scheme": scheme}), settings


def run_digest(recipe: Recipe, *splits: Sequence[Document], models: Sequence[str] = ()) -> str:
    digest = hashlib.sha256(" ".join([recipe.model_dump_json(), *models]).encode())
    for documents in splits:
        digest.update(str(len(documents)).encode())
        for document in documents:
            labels = [(e.field, e.start, e.end, e.label) for e in document.entities or ()]
            edges = [(section.start, section.end) for section in document.sections]
            unmarked = document.metadata.get(UNMARKED)
            digest.update(ascii((document.title, document.body, labels, edges, unmarked)).encode())
    return digest.hexdigest()[:16]


def _saved_run(output: Path) -> object:
    try:
        return read_manifest(output).training.get("run")
    except ModelError:
        return None
