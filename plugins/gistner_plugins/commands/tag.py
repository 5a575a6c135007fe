import signal
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Annotated, Any

from typer import Argument, Option

import gistner
from gistner import Document, InputError, Result, default_registry, section_key
from gistner_plugins.commands import options
from gistner_plugins.commands.problems import Problems
from gistner_plugins.formats.files import (
    STANDARD_STREAM,
    format_of,
    input_files,
    read_documents,
    replacing,
    warn,
)
from gistner_plugins.formats.jsonl import JsonLines, write_terms

_TERMS_ARE_JSON = "--terms writes JSON Lines without bodies. Use a name ending in .jsonl."


def tag(
    files: Annotated[
        list[Path] | None, Argument(help="Files or folders; standard input if none, or for -.")
    ] = None,
    title: Annotated[str | None, Option(help="Tag this one title.")] = None,
    body: Annotated[str | None, Option(help="The body that goes with --title.")] = None,
    model: options.ModelName = None,
    selector: options.SelectorName = None,
    decoder: options.DecoderName = None,
    overrides: options.Adjustments = None,
    whole: Annotated[bool, Option("--whole", help="Tag every sentence of the body too.")] = False,
    sections: Annotated[str, Option(help="Tag only these parts, as in title,abstract,claims.")] = "",
    terms: Annotated[bool, Option("--terms", help="List each document's terms once, with counts.")] = False,
    min_score: options.MinScore = 0.0,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the results to this file.")] = None,
    with_body: Annotated[
        bool, Option("--with-body", help="Keep the bodies, to train on the output.")
    ] = False,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
    runtime: options.RuntimeName = None,
    threads: options.Threads = None,
    ray_address: Annotated[
        str | None, Option(help="Run on Ray Data, resumably, into the folder -o: local, auto or HOST:PORT.")
    ] = None,
    workers: Annotated[
        int | None, Option(min=1, help="With --ray-address: how many.", show_default="as many as fit")
    ] = None,
    gpus_per_worker: Annotated[float, Option(min=0, max=1, help="With --ray-address: 1, or a part.")] = 0,
) -> None:
    """Find the entities in titles, or in whole documents."""
    if terms and with_body:
        raise InputError(_TERMS_ARE_JSON)
    if output:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwind, to tidy up
    problems = Problems()
    arguments: dict[str, Any] = {"model": model, "selector": selector, "decoder": decoder}
    arguments |= {"overrides": overrides or (), "runtime": runtime, "threads": threads}
    if ray_address:
        from gistner_plugins.commands.bulk import Job, job_inputs, run_job

        if not files or not output or title is not None or body is not None:
            raise InputError("--ray-address takes files or folders, and writes the folder that -o names.")
        files = job_inputs(files, format_name, encoding, output)
        fingerprint = gistner.load(**arguments).fingerprint
        job = Job(fingerprint, format_name, encoding, whole, sections, min_score, terms, with_body)
        runner = default_registry().get("bulk runner", "ray").load()
        run = partial(
            runner, address=ray_address, load_arguments=arguments, workers=workers, gpus=gpus_per_worker
        )
        if (seen := run_job(job, files, output, run, problems)) is not None:
            _warn_of_absent(sections, seen)
        problems.raise_if_any(f"{problems.good:,} tagged")
        print(f"{problems.good:,} documents are in {output}", file=sys.stderr)
        return
    if workers or gpus_per_worker:
        raise InputError("--workers and --gpus-per-worker need --ray-address, such as --ray-address local.")

    documents: Iterable[Document | InputError]
    if not files and (title is not None or (body is not None and whole)):
        documents = [Document(title or "", body or "")]
    elif title is not None or body is not None or (not files and sys.stdin.isatty()):
        raise InputError("Give files, or pipe documents in, or give --title (with or without --body).")
    else:
        files = input_files(files or [STANDARD_STREAM], format_name)
        documents = read_documents(files, format_name, encoding)
    if output and output.is_file() and any(path.is_file() and output.samefile(path) for path in files or ()):
        raise InputError(
            "this is also an input, which the results would replace. Name another file", str(output)
        )
    writer = format_of(output or STANDARD_STREAM).load()()
    if terms and not isinstance(writer, JsonLines):
        raise InputError(_TERMS_ARE_JSON)

    def write(results: Iterable[Result], stream: IO[bytes]) -> None:
        if terms:
            write_terms(results, stream)
        else:
            writer.write(results, stream, with_body)

    loaded = gistner.load(**arguments)
    results = problems.watch(
        _watch_sections(
            loaded.tag_many(documents, whole=whole, sections=sections, min_score=min_score), sections
        )
    )
    if output and output != STANDARD_STREAM:
        with replacing(output) as stream:
            write(results, stream)
            if not problems.good:
                problems.raise_if_any(f"nothing was written to {output}")
    elif sys.stdout.isatty() and not output:
        from gistner_plugins.commands.highlighting import highlight

        highlight(results, loaded.labels, terms)
    else:
        write(results, sys.stdout.buffer)
        sys.stdout.flush()
    problems.raise_if_any(f"{problems.good:,} tagged")


def _watch_sections(results: Iterable[Result], names: str) -> Iterator[Result]:
    seen: set[str] = set()
    for result in results:
        seen.update(section.name for section in result.document.sections)
        yield result
    _warn_of_absent(names, seen)


def _warn_of_absent(names: str, seen: set[str]) -> None:
    """A section that no document has is most often misspelt."""
    seen = {"title", *seen}
    known = {"", *map(section_key, seen)}
    if absent := [name.strip() for name in names.split(",") if section_key(name) not in known]:
        warn(f"no document has the section {', '.join(absent)}. They have: {', '.join(sorted(seen))}")
