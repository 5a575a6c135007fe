"""The command-line shell. Every command comes from a plugin."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from gistner.errors import GistnerError
from gistner.plugins import Registry, default_registry


def _show_version(asked: bool) -> None:
    if asked:
        print(f"gistner {version('gistner')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Find the named entities in a title, with its document as evidence."""


def build_app(registry: Registry) -> typer.Typer:
    app = typer.Typer(
        callback=_root, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    for name in dict.fromkeys(registry.names("command")):
        try:
            entry = registry.get("command", name)
            with entry.blamed():
                command = typer.Typer(add_completion=False)
                command.command(name)(entry.load())
                typer.main.get_command(command)  # a bad signature fails here, not in every command
            app.add_typer(command)
        except GistnerError as error:
            print(f"warning: {error}", file=sys.stderr)
    return app


def main() -> None:
    registry = default_registry()
    for failure in registry.failures:
        print(f"warning: {failure}", file=sys.stderr)
    try:
        build_app(registry)(prog_name="gistner")
    except (GistnerError, OSError) as error:
        sys.exit(f"error: {error}")
