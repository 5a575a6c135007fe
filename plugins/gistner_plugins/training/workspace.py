"""The folder beside the output in which an unfinished run lives."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gistner import ModelError

STAGED = "model"
CHECKPOINT = "checkpoint.pt"
FIRST_CHECKPOINT = f"first-{CHECKPOINT}"
TAUGHT = "taught"


def _root(output: Path) -> Path:
    return output.with_name(f"{output.name}.training")


def _holds_work(workspace: Path) -> bool:
    return any(workspace.glob(f"*{CHECKPOINT}")) or any(workspace.glob(f"{TAUGHT}/*.npz"))


@contextmanager
def open_workspace(output: Path, run: str) -> Iterator[Path]:
    """Once it holds a checkpoint or a teacher's labels, the workspace outlives any interruption."""
    workspace = _root(output) / run
    if any(path != workspace and _holds_work(path) for path in _root(output).glob("*")):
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
        if finished or not _holds_work(workspace):
            discard_workspace(output, run)


def discard_workspace(output: Path, run: str) -> None:
    shutil.rmtree(_root(output) / run, ignore_errors=True)
    with suppress(OSError):
        _root(output).rmdir()
