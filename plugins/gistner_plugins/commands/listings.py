"""The commands that list what is installed."""

from gistner import KINDS, GistnerError, default_registry, read_manifest, read_recipe
from gistner_plugins.commands.tables import print_table


def recipes() -> None:
    """List the recipes that `gistner train` knows by name."""
    rows = []
    for entry in default_registry().all("recipe"):
        try:
            rows.append((entry.component.name, read_recipe(entry.path).description))
        except GistnerError as error:
            rows.append((entry.component.name, f"error: {error}"))
    print_table(("recipe", "description"), rows)


def models() -> None:
    """List the ready-made models."""
    rows = []
    for entry in default_registry().all("model"):
        try:
            if entry.path.is_file():  # a recipe, whose checkpoint a listing must not fetch
                labels, recipe = "its checkpoint's", read_recipe(entry.path)
            else:
                manifest = read_manifest(entry.path)
                labels, recipe = ", ".join(manifest.labels), manifest.recipe
            rows.append((entry.component.name, labels, recipe.description))
        except GistnerError as error:
            rows.append((entry.component.name, "", f"error: {error}"))
    print_table(("model", "labels", "description"), rows)


def plugins() -> None:
    """List every component, with its package and options."""
    rows = [
        (kind, e.component.name, e.package, ", ".join(e.component.options.model_fields), e.component.summary)
        for kind in KINDS
        for e in default_registry().all(kind)
    ]
    print_table(("kind", "name", "package", "options", "summary"), rows)
