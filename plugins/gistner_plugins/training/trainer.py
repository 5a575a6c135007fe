"""One training run, from labelled documents to a published model folder."""

import hashlib
import random
import shutil
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console

from gistner import (
    Document,
    InputError,
    ModelError,
    Pipeline,
    Recipe,
    Registry,
    Scheme,
    check_replaceable,
    default_registry,
    position_offsets,
    publish,
    read_manifest,
    validate_options,
)
from gistner_plugins.training.augmentation import body_clauses
from gistner_plugins.training.dev_set import DevSet, title_entities
from gistner_plugins.training.distant import distant_sentences
from gistner_plugins.training.examples import Example, check_labels, count_transitions, title_chunks
from gistner_plugins.training.gate import choose_threshold
from gistner_plugins.training.loop import Loop
from gistner_plugins.training.saving import save_model_folder
from gistner_plugins.training.settings import Settings
from gistner_plugins.training.whole import as_titles
from gistner_plugins.training.workspace import CHECKPOINT, discard_workspace, open_workspace

_WARNINGS_SHOWN = 20


def train(
    recipe: Recipe,
    documents: Sequence[Document],
    dev_documents: Sequence[Document],
    output: Path,
    registry: Registry | None = None,
) -> None:
    """Train into `output`. An unfinished run lives beside it, and the same call resumes it."""
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    settings: Settings = validate_options(Settings, recipe.training, "training.")
    recipe = recipe.model_copy(update={"training": settings.model_dump()})
    output = output.resolve()
    check_replaceable(output)
    run = run_digest(recipe, documents, dev_documents)
    if _saved_run(output) == run:
        discard_workspace(output, run)  # left behind if the run was killed at its very end
        console.print(f"{output} is already trained with this recipe and data")
        return

    sizes = {"train_documents": len(documents), "dev_documents": len(dev_documents)}
    warnings: list[str] = []
    for document in documents:
        check_labels(document, warnings.append, with_body=settings.whole or settings.body_clauses)
    documents, dev_documents = (as_titles(split, settings.whole) for split in (documents, dev_documents))
    rng = random.Random(settings.seed)
    clauses = [clause for d in documents for clause in body_clauses(d, rng)] if settings.body_clauses else []
    titles = [*documents, *clauses]
    chunks = [title_chunks(title) for title in titles]
    for warning in warnings[:_WARNINGS_SHOWN]:
        console.print(f"warning: {warning}")
    if len(warnings) > _WARNINGS_SHOWN:
        console.print(f"warning: and {len(warnings) - _WARNINGS_SHOWN} more like these")
    scheme = Scheme(recipe.scheme, sorted({chunk.label for found in chunks for chunk in found}))
    if not scheme.labels or not any(map(title_entities, dev_documents)):
        where = "title or body." if settings.whole else "title. To learn from labelled bodies, add --whole."
        raise InputError(f"The {'dev' if scheme.labels else 'training'} data has no entity in any {where}")
    sequences = (
        scheme.encode(c, len(position_offsets(t.title))) for t, c in zip(titles, chunks, strict=True)
    )
    counts = count_transitions(sequences, scheme)

    with open_workspace(output, run) as workspace:
        staged, checkpoint = workspace / "model", workspace / CHECKPOINT
        pipeline = Pipeline(recipe, scheme, counts, staged, registry or default_registry())
        if not (checkpoint.exists() and staged.exists()):
            shutil.rmtree(staged, ignore_errors=True)
            pipeline.fit(documents)
        examples = [Example(pipeline.prepare(t), c) for t, c in zip(titles, chunks, strict=True)]
        examples += examples[: len(documents)] * (settings.title_repeats - 1)
        if settings.distant_supervision:
            examples += [
                Example(pipeline.prepare(sentence), found, settings.distant_weight)
                for sentence in distant_sentences(documents, settings.distant_sentences)
                if (found := [c for c in title_chunks(sentence) if c.label in scheme.labels])
            ]
        dev = DevSet(dev_documents, pipeline)
        loop = Loop(pipeline, settings, checkpoint, console)
        loop.run(examples, dev)
        choose_threshold(pipeline, loop.network.run, dev, console)
        record = {
            "run": run,
            **sizes,
            "dev_f1": loop.history.dev_f1,
            "best_epoch": loop.history.best_epoch,
        }
        save_model_folder(staged, loop.network, pipeline, dev, settings, record, console)
        publish(staged, output)
    console.print(
        f"saved {output}: epoch {loop.history.best_epoch}, dev F1 {100 * max(loop.history.dev_f1):.2f}"
    )


def run_digest(recipe: Recipe, *splits: Sequence[Document]) -> str:
    digest = hashlib.sha256(recipe.model_dump_json().encode())
    for documents in splits:
        digest.update(str(len(documents)).encode())
        for document in documents:
            labels = [(e.field, e.start, e.end, e.label) for e in document.entities or ()]
            edges = [(section.start, section.end) for section in document.sections]
            digest.update(ascii((document.title, document.body, labels, edges)).encode())
    return digest.hexdigest()[:16]


def _saved_run(output: Path) -> object:
    try:
        return read_manifest(output).training.get("run")
    except ModelError:
        return None
