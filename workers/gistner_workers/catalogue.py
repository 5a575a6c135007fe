"""What a server offers: its models by name, and the selectors and decoders that a request may choose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

from gistner import GistnerError, InputError, check_min_score, default_registry, find_model, read_manifest
from gistner_workers.shipping import Parcel, pack
from gistner_workers.v1 import gistner_pb2 as pb


@dataclass(frozen=True)
class Catalogue:
    models: Mapping[str, str | None]
    """From the served name to what `gistner.load` takes. The first is the default."""
    selector: str | None = None
    decoder: str | None = None
    other_selectors: Sequence[str] = ()
    other_decoders: Sequence[str] = ()
    runtime: str | None = None
    overrides: Sequence[str] = ()

    def folders(self) -> dict[str, Path]:
        """Reports a wrong name or a damaged folder without troubling a worker."""
        for kind, names in (
            ("selector", [self.selector, *self.other_selectors]),
            ("decoder", [self.decoder, *self.other_decoders]),
            ("runtime", [self.runtime]),
        ):
            for name in filter(None, names):
                default_registry().get(kind, name)
        folders = {name: find_model(model) for name, model in self.models.items()}
        for folder in folders.values():
            read_manifest(folder)
        return folders


@dataclass(frozen=True)
class Release:
    """A catalogue's models as they were at one moment."""

    catalogue: Catalogue
    parcels: Mapping[str, Parcel]
    gistner_version: str

    @classmethod
    def of(cls, catalogue: Catalogue, folders: Mapping[str, Path]) -> Self:
        return cls(catalogue, {name: pack(folder) for name, folder in folders.items()}, version("gistner"))


def named_models(arguments: Sequence[str]) -> dict[str, str | None]:
    """Each argument is a model, which is served under its folder's name, or NAME=MODEL."""
    if not arguments:
        return {find_model(None).name: None}
    models: dict[str, str | None] = {}
    for argument in arguments:
        name, _, model = argument.partition("=")
        if not (name and model) or Path(argument).expanduser().exists():
            name, model = find_model(argument).name, argument
        if name in models:
            raise GistnerError(f"Two models are called '{name}'. Name one, as in --model NAME={model}")
        models[name] = model
    return models


def choose(options: pb.Options, models: Sequence[pb.ModelInfo]) -> tuple[pb.ModelInfo, str, str]:
    """The model, selector and decoder that a request gets. It can reach nothing that is not listed."""
    check_min_score(options.min_score)
    names = [model.name for model in models]
    model = models[names.index(_listed("model", options.model, names))]
    return (
        model,
        _listed("selector", options.selector, model.selectors),
        _listed("decoder", options.decoder, model.decoders),
    )


def _listed(kind: str, name: str, names: Sequence[str]) -> str:
    if name and name not in names:
        raise InputError(f"This server does not offer the {kind} {name[:100]!r}. It has: {', '.join(names)}.")
    return name or names[0]
