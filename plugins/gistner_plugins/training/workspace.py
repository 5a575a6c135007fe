"""The folder beside the output in which an unfinished run lives."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gistner import ModelError

CHECKPOINT = "checkpoint.pt"


def _root(output: Path) -> Path:
    return output.with_name(f"{output.name}.training")


@contextmanager
def open_workspace(output: Path, run: str) -> Iterator[Path]:
    """Once it holds a checkpoint, the workspace outlives any interruption."""
    workspace = _root(output) / run
    if any(path.parent != workspace for path in _root(output).glob(f"*/{CHECKPOINT}")):
        raise ModelError(
            f"{_root(output)} holds an unfinished run with another recipe or other data. "
            "Run that command again to resume it, or delete the folder to start anew."
        )
    workspace.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(workspace / "lock").acquire(blocking=False)
    except Timeout:
        raise ModelError(f"Another process is training {output}. Wait, or name another folder.") from None
    finished = False
    try:
        with lock:
            for leftover in workspace.glob(".*.partial"):
                leftover.unlink()
            yield workspace
            finished = True
    finally:
        if finished or not (workspace / CHECKPOINT).exists():
            discard_workspace(output, run)


def discard_workspace(output: Path, run: str) -> None:
    shutil.rmtree(_root(output) / run, ignore_errors=True)
    with suppress(OSError):
        _root(output).rmdir()
