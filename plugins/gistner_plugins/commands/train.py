from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gistner import needs_extra, read_recipe, validate_options
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.training.settings import Settings


def train(
    recipe: Annotated[str, Argument(help="A name from `gistner recipes`, or a TOML file.")],
    train_files: options.TrainFiles,
    dev_files: options.DevFiles,
    output: Annotated[Path, Option("--output", "-o", help="The model folder to write.")],
    overrides: Annotated[
        list[str] | None, Option("--set", help="Change a recipe value, as in encoder.layers=4.")
    ] = None,
    whole: Annotated[bool, Option("--whole", help="Learn from labelled bodies too.")] = False,
    labels: options.Labels = "",
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    chosen = read_recipe(recipe, [*(overrides or ()), *["training.whole=true"] * whole])
    data = LabelledData(
        format_name, encoding, labels, validate_options(Settings, chosen.training, "training.").whole
    )
    documents, dev_documents = data.splits(train_files, dev_files)
    with needs_extra("train"):
        from gistner_plugins.training import trainer
    trainer.train(chosen, documents, dev_documents, output)
