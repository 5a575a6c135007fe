from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gistner import needs_extra, read_recipe
from gistner_plugins.commands import options
from gistner_plugins.commands.problems import Problems
from gistner_plugins.formats.files import labelled, read_documents


def train(
    recipe: Annotated[str, Argument(help="A name from `gistner recipes`, or a TOML file.")],
    train_files: options.TrainFiles,
    dev_files: options.DevFiles,
    output: Annotated[Path, Option("--output", "-o", help="The model folder to write.")],
    overrides: Annotated[
        list[str] | None, Option("--set", help="Change a recipe value, as in encoder.layers=4.")
    ] = None,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    chosen = read_recipe(recipe, overrides or ())
    problems = Problems()
    documents, dev_documents = (
        problems.sift(labelled(read_documents(paths, format_name, encoding)))
        for paths in (train_files, dev_files)
    )
    problems.raise_if_any("training has not started")
    with needs_extra("train"):
        from gistner_plugins.training import trainer
    trainer.train(chosen, documents, dev_documents, output)
