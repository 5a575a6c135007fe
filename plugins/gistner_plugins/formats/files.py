"""Chooses a format for a file, and reads and writes through it."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import chain
from pathlib import Path
from typing import IO

from gistner import Document, InputError, PluginError, Registered, default_registry

STANDARD_STREAM = Path("-")


def format_of(path: Path, name: str | None = None) -> Registered:
    """The named format, or else the one whose suffix fits best. Pipes and devices carry JSON Lines."""
    registry = default_registry()
    if name:
        return registry.get("format", name)
    if fitting := _by_suffix(path, registry.all("format")):
        return fitting
    if not path.suffix:
        return registry.get("format", "jsonl")
    raise InputError(
        f"cannot tell the format from the file's name. Use a name ending in .jsonl, or give an input's "
        f"format with --format: {', '.join(registry.names('format'))}",
        str(path),
    )


def _by_suffix(path: Path, formats: Iterable[Registered]) -> Registered | None:
    fitting: dict[int, Registered] = {}
    for entry in formats:
        with suppress(PluginError), entry.blamed():  # a broken format stops only those who name it
            fitting |= {
                len(suffix): entry for suffix in entry.load().suffixes if path.name.lower().endswith(suffix)
            }
    return fitting[max(fitting)] if fitting else None


def _files_in(folder: Path, format_name: str | None) -> list[Path]:
    """Those of a known format, at any depth. Hidden files are left out."""
    registry = default_registry()
    formats = [registry.get("format", format_name)] if format_name else list(registry.all("format"))
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    files = [path for path in visible if _by_suffix(path, formats)]
    if not files:
        raise InputError(
            "no file in this folder has the ending of a known format. Name its files", str(folder)
        )
    stems = {path.with_suffix("") for path in files}  # brat's text goes with its annotations
    if others := [path for path in visible if path.with_suffix("") not in stems]:
        warn(f"{folder}: left out {len(others):,} of its files, such as {others[0].name}, for their endings")
    return files


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def read_documents(
    paths: Sequence[Path], format_name: str | None = None, encoding: str = "utf-8"
) -> Iterator[Document | InputError]:
    """Stream every file's documents. A missing file is refused before the first one is read."""
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"Unknown encoding '{encoding}'. Try utf-8, gb18030, big5 or utf-16.") from None
    files = input_files(paths, format_name)
    return chain.from_iterable([_read(path, format_of(path, format_name), encoding) for path in files])


def input_files(paths: Sequence[Path], format_name: str | None) -> list[Path]:
    files = []
    for path in paths:
        if path != STANDARD_STREAM and not path.exists():
            raise InputError("no such file", str(path))
        files += _files_in(path, format_name) if path != STANDARD_STREAM and path.is_dir() else [path]
    return files


def _read(path: Path, entry: Registered, encoding: str) -> Iterator[Document | InputError]:
    from_stdin = path == STANDARD_STREAM
    with nullcontext(sys.stdin.buffer) if from_stdin else path.open("rb") as stream, entry.blamed():
        try:
            yield from entry.load()().read(stream, "<stdin>" if from_stdin else str(path), encoding)
        except InputError as error:
            yield error  # the rest of this file is unreadable; the other files go on


def labelled(items: Iterable[Document | InputError]) -> Iterator[Document | InputError]:
    for item in items:
        if isinstance(item, Document) and item.entities is None:
            yield InputError('no labels. Add "entities", as [] if the title has none', item.place, item.id)
        else:
            yield item


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file that appears whole, or not at all."""
    if path.exists() and not path.is_file():
        with path.open("wb") as stream:  # a pipe or a device
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            if path.exists():
                shutil.copymode(path, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
