"""A recipe names one component a stage, their options and the training settings."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import ConfigDict, Field

from gistner.components import Registered, validate_options
from gistner.errors import RecipeError, choices
from gistner.plugins import Registry, default_registry
from gistner.schemes import SchemeName
from gistner.stages import Options

# A recipe's tables, in the order of the pipeline, and the kind of component that each names.
STAGE_KINDS = {
    "selector": "selector",
    "keywords": "keyword extractor",
    "encoder": "encoder",
    "tagger": "tagger",
    "decoder": "decoder",
}


class Choice(Options):
    """A component's name; every other key is one of its options."""

    model_config = ConfigDict(extra="allow")
    name: str


class Recipe(Options):
    description: str = ""
    languages: tuple[str, ...] = ()
    scheme: SchemeName = "BIOES"
    gist_budget: int = Field(256, ge=0)
    selector: Choice = Field(default_factory=lambda: Choice(name="none"))
    keywords: Choice | None = None
    encoder: Choice
    tagger: Choice
    decoder: Choice = Field(default_factory=lambda: Choice(name="viterbi"))
    training: dict[str, Any] = Field(default_factory=dict)
    """Validated by the trainer, and never needed to load a model."""

    def components(self, registry: Registry) -> Iterator[tuple[str, Registered, Options]]:
        """Each stage's table name, component and validated options."""
        for stage, kind in STAGE_KINDS.items():
            if choice := getattr(self, stage):
                entry = registry.get(kind, choice.name)
                yield stage, entry, validate_options(entry.component.options, choice.model_extra, f"{stage}.")

    def resolved(self, registry: Registry) -> Self:
        """Checked, and with every default written out, so that a later default cannot change a model."""
        entries, chosen = {}, {}
        for stage, entry, options in self.components(registry):
            entries[stage] = entry
            chosen[stage] = Choice(name=entry.component.name, **options.model_dump(mode="json"))
        decoder, tagger = entries["decoder"], entries["tagger"]
        with decoder.blamed():
            if decoder.load().needs_lattice and not tagger.load().gives_lattice:
                raise RecipeError(
                    f"The {decoder} needs a lattice, which the {tagger} does not give. "
                    "Choose a decoder that steps, such as 'greedy' or 'restricted-beam'."
                )
        return self.model_copy(update=chosen)

    def adjusted(self, overrides: Sequence[str], registry: Registry) -> Recipe:
        """A trained model's recipe, with overrides of what its weights do not depend on."""
        free = [
            f"{stage}.{name}"
            for stage, entry, options in self.components(registry)
            for name in (type(options).model_fields if stage == "decoder" else entry.load().adjustable)
        ]
        for override in overrides:
            if (key := override.partition("=")[0].strip()) not in free:
                raise RecipeError(
                    f"{key} cannot be set on a trained model. This one offers: {choices(free)}."
                )
        return self.overridden(overrides).resolved(registry)

    def overridden(self, overrides: Iterable[str]) -> Recipe:
        values = self.model_dump(mode="json")
        for override in overrides:
            _apply(values, override)
        recipe: Recipe = validate_options(Recipe, values)
        return recipe


def read_recipe(
    source: str | Path, overrides: Iterable[str] = (), registry: Registry | None = None
) -> Recipe:
    """`source` is a recipe's name or a TOML file. An override reads like `encoder.layers=4`."""
    registry = registry or default_registry()
    path = Path(source)
    if not path.is_file() and path.suffix != ".toml":
        path = registry.get("recipe", str(source)).path
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        # Names go first: naming another component clears the options of the one it replaces.
        for override in sorted(overrides, key=lambda text: ".name=" not in text):
            _apply(values, override)
        recipe: Recipe = validate_options(Recipe, values)
        return recipe.resolved(registry)
    except UnicodeDecodeError:
        raise RecipeError(f"{source}: this is not UTF-8 text. Save the recipe as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError, RecipeError) as error:
        raise RecipeError(f"{source}: {error}") from None


def _apply(values: dict[str, Any], override: str) -> None:
    dotted, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise RecipeError(f"the override '{override}' has no value. Write it like encoder.layers=4")
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        value = text  # a bare word, such as a name or a path
    *tables, key = dotted.split(".")
    for table in tables:
        values = values.setdefault(table, {})
        if not isinstance(values, dict):
            raise RecipeError(f"cannot set {dotted}, because {table} is not a table")
    if key == "name" and values.get("name") != value:
        values.clear()
    values[key] = value
