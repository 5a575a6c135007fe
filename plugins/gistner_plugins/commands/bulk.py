"""`gistner tag --ray-address`: cuts the inputs into parts, and writes each part's results once.

Only this process writes, and a part's file appears whole or not at all. So the files are the record of
what is done, and a job that starts again makes just the missing ones.
"""

import io
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from gistner import Document, InputError, Model
from gistner_plugins.commands.problems import Problems
from gistner_plugins.formats.files import STANDARD_STREAM, input_files, read_documents, replacing
from gistner_plugins.formats.jsonl import JsonLines, write_terms

_RECORD = ".job.json"
_LOCK = ".job.lock"
_PARTS = f"{'[0-9]' * 6}-{'[0-9]' * 6}.jsonl"

Part = list[Document | InputError]


@dataclass(frozen=True)
class Job:
    """All that decides the results, beside the inputs. Its methods run on Ray."""

    fingerprint: str
    format_name: str | None
    encoding: str
    whole: bool
    sections: str
    min_score: float
    terms: bool
    with_body: bool
    part_documents: int = 2048
    part_characters: int = 4_000_000

    def split(self, source: tuple[int, Path, set[str]]) -> Iterator[tuple[str, Part]]:
        """What is done is given, not looked up: Ray resumes a lost reader by counting what it yields."""
        number, path, done = source
        for index, part in enumerate(self._parts(read_documents([path], self.format_name, self.encoding))):
            name = f"{number:06}-{index:06}.jsonl"
            if name not in done:
                yield name, part

    def _parts(self, items: Iterable[Document | InputError]) -> Iterator[Part]:
        part: Part = []
        characters = 0
        for item in items:
            part.append(item)
            characters += len(item.body) if isinstance(item, Document) else 0
            if len(part) == self.part_documents or characters >= self.part_characters:
                yield part
                part, characters = [], 0
        if part:
            yield part

    def tag(self, model: Model, part: Part) -> tuple[bytes, set[str]]:
        """The part's file, and the names of the sections in it."""
        if model.fingerprint != self.fingerprint:
            raise InputError("The model changed while the job started. Run the command again.")
        results = list(
            model.tag_many(part, whole=self.whole, sections=self.sections, min_score=self.min_score)
        )
        stream = io.BytesIO()
        if self.terms:
            write_terms(results, stream)
        else:
            JsonLines().write(results, stream, self.with_body)
        return stream.getvalue(), {section.name for result in results for section in result.document.sections}


def job_inputs(paths: Sequence[Path], format_name: str | None, encoding: str, output: Path) -> list[Path]:
    if output == STANDARD_STREAM or any(output.resolve().is_relative_to(path.resolve()) for path in paths):
        raise InputError("the results need a folder outside the inputs", str(output))
    files = input_files(paths, format_name)
    for path in files:
        if not path.is_file():
            raise InputError("a job on Ray may read its input twice, so it needs a file", str(path))
    read_documents(files, format_name, encoding)  # checks the formats and the encoding, and reads nothing
    return files


def run_job(
    job: Job, files: Sequence[Path], output: Path, run: Callable[..., Generator[Any]], problems: Problems
) -> set[str] | None:
    """Returns the names of the documents' sections, or None if an earlier run saw some of the documents."""
    output = output.resolve()
    with _claimed(output):
        inputs, done = _recorded(job, files, output), defaultdict(set)
        for path in sorted(output.glob(_PARTS)):
            done[int(path.name.split("-")[0])].add(path.name)
            _count(path.read_bytes(), problems)
        sources = [(number, path, done[number]) for number, path in enumerate(inputs)]
        if earlier := problems.good + problems.count:
            print(f"resuming after {earlier:,} documents", file=sys.stderr)
        sections: set[str] = set()
        console = Console(stderr=True)
        columns = (SpinnerColumn(), TextColumn("{task.completed:,} documents"), TimeElapsedColumn())
        with (
            Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress,
            closing(run(sources, job.split, job.tag)) as parts,
        ):
            bar = progress.add_task("", total=None, completed=earlier)
            for name, (lines, seen) in parts:
                if not (output / name).exists():  # Ray may repeat a task
                    with replacing(output / name) as stream:
                        stream.write(lines)
                    _count(lines, problems)
                    sections |= seen
                    progress.update(bar, completed=problems.good + problems.count)
    return None if earlier else sections


@contextmanager
def _claimed(output: Path) -> Iterator[None]:
    if output.is_file() or (any(output.glob("[!.]*")) and not (output / _RECORD).exists()):
        raise InputError("a job on Ray writes a folder of its own. Name a new or empty one", str(output))
    output.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(output / _LOCK).acquire(timeout=0)
    except Timeout:
        raise InputError("another job is writing this folder", str(output)) from None
    with lock:
        for partial in output.glob(".*.jsonl.*.partial"):
            partial.unlink()
        yield


def _recorded(job: Job, files: Sequence[Path], output: Path) -> list[Path]:
    """The inputs, in the order that numbers their parts. New ones may join a job, but none may change."""
    inputs = {str(path.resolve()): [path.stat().st_size, path.stat().st_mtime_ns] for path in files}
    record: dict[str, Any] = {"job": asdict(job), "inputs": inputs}
    if any(output.glob(_PARTS)):
        saved = json.loads((output / _RECORD).read_bytes())
        changed = [name for name, value in record["job"].items() if saved["job"].get(name) != value]
        changed = ["the model" if name == "fingerprint" else f"the setting {name}" for name in changed]
        changed += [path for path, state in saved["inputs"].items() if inputs.get(path) != state]
        if changed:
            raise InputError(
                f"these results were made before a change to {changed[0]}. Name a new folder", str(output)
            )
        record["inputs"] = saved["inputs"] | inputs
    with replacing(output / _RECORD) as stream:
        stream.write(json.dumps(record, indent=1).encode())
    return list(map(Path, record["inputs"]))


def _count(lines: bytes, problems: Problems) -> None:
    for line in lines.splitlines():
        if b'"error": ' in line and (error := json.loads(line).get("error")):
            problems.report(error)
        else:
            problems.good += 1
