from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

import gistner
from gistner import Model, Recipe, RecipeError, needs_extra, read_recipe, validate_options
from gistner_plugins.commands import options
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.training.settings import Settings

DEFAULT_RECIPE = "gistner"


def train(
    train_files: options.TrainFiles,
    dev_files: options.DevFiles,
    output: options.ModelFolder,
    recipe: Annotated[
        str | None,
        Argument(help="A name from `gistner recipes`, or a TOML file.", show_default=DEFAULT_RECIPE),
    ] = None,
    start: Annotated[
        str | None, Option("--from", help="Continue from this model. The data may add labels.")
    ] = None,
    overrides: options.RecipeOverrides = None,
    whole: Annotated[bool, Option("--whole", help="Learn from labelled bodies too.")] = False,
    labels: options.Labels = "",
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a model. If it is interrupted, the same command resumes it."""
    changes = [*(overrides or ()), *["training.whole=true"] * whole]
    model = gistner.load(start) if start else None
    chosen = _continued(model, recipe, changes) if model else read_recipe(recipe or DEFAULT_RECIPE, changes)
    data = LabelledData(
        format_name, encoding, labels, validate_options(Settings, chosen.training, "training.").whole
    )
    documents, dev_documents = data.splits(train_files, dev_files)
    with needs_extra("train"):
        from gistner_plugins.training import trainer
    trainer.train(chosen, documents, dev_documents, output, start=model)


def _continued(model: Model, recipe: str | None, changes: Sequence[str]) -> Recipe:
    """The model's stages, with the named recipe's training settings, or else its own."""
    if fixed := next((change for change in changes if not change.strip().startswith("training.")), None):
        raise RecipeError(f"--from keeps the model's stages, so only training.* can be set, not {fixed}.")
    own = model.manifest.recipe
    training = read_recipe(recipe or DEFAULT_RECIPE).training if recipe or not own.training else own.training
    return own.model_copy(update={"training": training}).overridden(changes)
