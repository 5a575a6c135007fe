"""The errors a user can act on. The CLI prints them without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class GistnerError(Exception):
    """Its message says what is wrong and how to fix it."""


class InputError(GistnerError):
    """A document or file cannot be used."""

    def __init__(self, message: str, place: str = "", document_id: str = "") -> None:
        super().__init__(f"{place}: {message}" if place else message)
        self.document_id = document_id


class RecipeError(GistnerError):
    """A recipe, a component's name or one of its options is wrong."""


class ModelError(GistnerError):
    """A model folder cannot be read or written."""


class PluginError(GistnerError):
    """A plugin failed to load, raised or broke its contract."""


def choices(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap imports of optional libraries, so that a missing one says how to install it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise GistnerError(
            f"This needs {error.name}, which comes with gistner's [{extra}] extra. "
            f'In the gistner checkout, run: pip install ".[{extra}]"'
        ) from error
