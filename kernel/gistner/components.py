"""What hooks return."""

import pkgutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gistner.errors import GistnerError, PluginError, RecipeError, choices
from gistner.stages import Options


@dataclass(frozen=True)
class Component:
    """`factory` is a class or a `"module:name"` to import on first use.

    Commands and model sources are functions. Recipes and ready-made models give their Path instead.
    """

    name: str
    factory: Any
    options: type[Options] = Options
    summary: str = ""


@dataclass(frozen=True)
class Registered:
    """A component with its origin."""

    kind: str
    package: str
    component: Component

    def __str__(self) -> str:
        return f"{self.kind} '{self.component.name}' (from {self.package})"

    def load(self) -> Any:
        factory = self.component.factory
        with self.blamed():
            return pkgutil.resolve_name(factory) if isinstance(factory, str) else factory

    @property
    def path(self) -> Path:
        return Path(self.component.factory)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this component in whatever goes wrong inside."""
        try:
            yield
        except GistnerError:
            raise
        except Exception as error:
            raise PluginError(f"The {self} failed: {type(error).__name__}: {error}") from error


def validate_options(model: type[Options], values: Mapping[str, Any], prefix: str = "") -> Any:
    """`prefix` is the table that the values came from, such as "encoder."."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = prefix + ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                faults.append(f"unknown option {key}; the valid ones are: {choices(model.model_fields)}")
            elif fault["type"] == "missing":
                faults.append(f"{key} is missing")
            else:
                faults.append(f"{key} = {fault['input']!r}: {fault['msg']}")
        raise RecipeError("; ".join(faults)) from None
