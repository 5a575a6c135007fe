"""Carries a model folder to the workers through Ray's object store, so that nodes need no shared disk."""

import fcntl
import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import ray

from gistner import MANIFEST, read_manifest

_PIECE_BYTES = 16 * 2**20  # far below the size of any store, which spills to disk what it cannot hold


@dataclass(frozen=True)
class Parcel:
    """A folder as it was when packed. A worker that starts later gets the same, even if it has gone."""

    name: str
    digest: str
    files: dict[str, list[Any]]


def pack(folder: Path) -> Parcel:
    digest = hashlib.sha256(folder.name.encode())
    files: dict[str, list[Any]] = {name: [] for name in (MANIFEST, *read_manifest(folder).files)}
    for name, pieces in files.items():
        with (folder / name).open("rb") as stream:
            for piece in iter(partial(stream.read, _PIECE_BYTES), b""):
                digest.update(piece)
                pieces.append(ray.put(piece))
    return Parcel(folder.name, digest.hexdigest()[:24], files)


@contextmanager
def unpacked(parcel: Parcel) -> Iterator[Path]:
    """The workers of a node share one copy. Each holds a lock on it, which ends even with a kill."""
    context = ray.get_runtime_context()
    root = Path(context.get_temp_dir(), context.get_session_name(), "gistner")
    root.mkdir(parents=True, exist_ok=True)
    home = root / parcel.digest
    with (root / "lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        home.mkdir(exist_ok=True)
        in_use = (home / ".in-use").open("a")
        fcntl.flock(in_use, fcntl.LOCK_SH)
        _delete_unused(root)
        if not (home / parcel.name).exists():
            _write(parcel, home / ".partial")
            (home / ".partial").rename(home / parcel.name)
    with in_use:
        yield home / parcel.name


def _write(parcel: Parcel, folder: Path) -> None:
    for name, pieces in parcel.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with (folder / name).open("wb") as stream:
            stream.writelines(map(ray.get, pieces))


def _delete_unused(root: Path) -> None:
    for marker in list(root.glob("*/.in-use")):
        with marker.open("a") as lock, suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(marker.parent)
