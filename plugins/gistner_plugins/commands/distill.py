import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gistner
from gistner import Document, InputError, Model, needs_extra, read_recipe, score_entities
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.commands.problems import Problems
from gistner_plugins.commands.tables import print_table
from gistner_plugins.evaluation.speed import documents_a_second
from gistner_plugins.formats.files import read_documents
from gistner_plugins.training.dev_set import gold_entities
from gistner_plugins.training.language import language_of

_MOST_HELD_OUT = 500
_TIMED = 200


def distill(
    files: Annotated[
        list[Path], Argument(help="Documents for the teacher to label. Their own labels are ignored.")
    ],
    model: Annotated[str, Option("--model", "-m", help="The teacher.")],
    output: options.ModelFolder,
    dev_files: Annotated[
        list[Path] | None,
        Option(
            "--dev", help="Labelled documents that choose the best epoch.", show_default="a held-out tenth"
        ),
    ] = None,
    test_files: Annotated[
        list[Path] | None, Option("--test", help="Labelled documents to report on.", show_default="as --dev")
    ] = None,
    train_files: Annotated[
        list[Path] | None, Option("--train", help="Labelled documents to learn from as well.")
    ] = None,
    recipe: Annotated[
        str | None, Option(help="The student's recipe.", show_default="zh-news for Chinese, or else small")
    ] = None,
    overrides: options.RecipeOverrides = None,
    labels: options.Labels = "",
    as_json: options.AsJson = False,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Teach a small, fast model to tag as a larger one does. The same command resumes it."""
    problems = Problems()
    unlabelled = [
        replace(d, entities=None) for d in problems.sift(read_documents(files, format_name, encoding))
    ]
    problems.raise_if_any("training has not started")
    if len(unlabelled) < 2:
        raise InputError("too few documents to learn from. Thousands work best", ", ".join(map(str, files)))
    teacher = gistner.load(model)
    if output.resolve() == teacher.pipeline.encoder.context.folder:
        raise InputError(
            "this is the teacher, which the student would replace. Name another folder", str(output)
        )
    whole = bool(teacher.manifest.recipe.training.get("whole"))
    default = "zh-news" if language_of(unlabelled) == "zh" else "small"
    chosen = read_recipe(recipe or default, [f"training.whole={json.dumps(whole)}", *(overrides or ())])
    if not recipe:
        chosen = chosen.model_copy(update={"description": f"Distilled from {teacher.name}."})
    whole = bool(chosen.training["whole"])
    data = LabelledData(format_name, encoding, labels, whole)
    splits = (train_files, dev_files, test_files)
    documents, dev, test = (problems.sift(data.stream(paths)) if paths else [] for paths in splits)
    problems.raise_if_any("training has not started")
    if not dev:
        unlabelled, dev = _held_out(unlabelled, teacher, whole)
    with needs_extra("train"):
        from gistner_plugins.training import trainer
    trainer.train(chosen, documents, dev, output, unlabelled=unlabelled, teacher=teacher)

    rows = {
        role: _measure(name, test or dev, whole) for role, name in (("teacher", model), ("student", output))
    }
    _report(rows, "test" if test else "dev" if dev_files else "teacher", as_json)


def _held_out(
    documents: list[Document], teacher: Model, whole: bool
) -> tuple[list[Document], list[Document]]:
    """The documents to learn from, and the others with the teacher's labels."""
    shuffled = random.Random(0).sample(documents, len(documents))
    count = min(_MOST_HELD_OUT, 1 + len(documents) // 10)
    problems = Problems()
    results = list(problems.watch(teacher.tag_many(shuffled[:count], whole=whole)))
    problems.raise_if_any("training has not started")
    if not any(result.entities for result in results):
        raise InputError(f"{teacher.name} finds no entity in {count} of these documents. Do they suit it?")
    return shuffled[count:], [replace(result.document, entities=result.entities) for result in results]


def _measure(name: str | Path, documents: Sequence[Document], whole: bool) -> dict[str, float]:
    """Both models are timed on one CPU core, which is where a student is meant to run."""
    model = gistner.load(name)
    results = model.tag_many(documents, whole=whole)
    f1 = score_entities((gold_entities(r.document, whole), r.entities) for r in results).micro.f1
    exported = model.manifest.weights(Path()).graphs
    timed = gistner.load(name, runtime="onnx" if exported else None, threads=1)
    return {"f1": f1, "documents_a_second": documents_a_second(timed, documents, _TIMED, whole)}


def _report(rows: dict[str, dict[str, float]], scored_on: str, as_json: bool) -> None:
    teacher, student = rows.values()
    kept, gain = (student[key] / teacher[key] if teacher[key] else 0 for key in teacher)
    if as_json:
        print(json.dumps({"scored_on": scored_on, **rows, "f1_kept": kept, "speed_gain": gain}))
        return
    heading = "F1 against the teacher" if scored_on == "teacher" else f"{scored_on} F1"
    cells = [(role, f"{100 * r['f1']:.2f}", f"{r['documents_a_second']:,.1f}") for role, r in rows.items()]
    print_table(("model", heading, "documents/s a core"), cells)
    print(f"\nThe student keeps {kept:.1%} of the teacher's F1, at {gain:,.1f} times its speed.")
