"""The hooks. Each is called once, when its plugin is loaded, and should import nothing heavy."""

# mypy: disable-error-code="empty-body"
from collections.abc import Iterable

import pluggy

from gistner.components import Component

hookspec = pluggy.HookspecMarker("gistner")
hookimpl = pluggy.HookimplMarker("gistner")


@hookspec
def gistner_formats() -> Iterable[Component]:
    """Return `Format` classes, which read documents and write results."""


@hookspec
def gistner_selectors() -> Iterable[Component]:
    """Return `Selector` classes, which pick spans of the body."""


@hookspec
def gistner_keyword_extractors() -> Iterable[Component]:
    """Return `KeywordExtractor` classes."""


@hookspec
def gistner_encoders() -> Iterable[Component]:
    """Return `Encoder` classes, which turn a title and its gist into a state a position."""


@hookspec
def gistner_taggers() -> Iterable[Component]:
    """Return `Tagger` classes, which turn states into tag scores."""


@hookspec
def gistner_decoders() -> Iterable[Component]:
    """Return `Decoder` classes, which turn tag scores into paths."""


@hookspec
def gistner_runtimes() -> Iterable[Component]:
    """Return `Runtime` classes, which run a model's graphs."""


@hookspec
def gistner_recipes() -> Iterable[Component]:
    """Return the paths of TOML recipes."""


@hookspec
def gistner_models() -> Iterable[Component]:
    """Return the paths of ready-made models: their folders, or what a model source makes one from."""


@hookspec
def gistner_model_sources() -> Iterable[Component]:
    """Return functions `(model, registry)` that give a model folder for a name or path, or else None."""


@hookspec
def gistner_bulk_runners() -> Iterable[Component]:
    """Return functions that spread a job's parts over machines. `gistner tag --ray-address` calls "ray"."""


@hookspec
def gistner_commands() -> Iterable[Component]:
    """Return functions that Typer turns into subcommands."""
