import re
import signal
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import gistner
from gistner import Document, InputError, Result
from gistner_plugins.commands import options
from gistner_plugins.commands.problems import Problems
from gistner_plugins.formats.files import STANDARD_STREAM, format_of, read_documents, replacing

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_control = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def tag(
    files: Annotated[list[Path] | None, Argument(help="Documents; standard input if none, or for -.")] = None,
    title: Annotated[str | None, Option(help="Tag this one title.")] = None,
    body: Annotated[str | None, Option(help="The body that goes with --title.")] = None,
    model: options.ModelName = None,
    selector: options.SelectorName = None,
    decoder: options.DecoderName = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the results to this file.")] = None,
    with_body: Annotated[
        bool, Option("--with-body", help="Keep the bodies, to train on the output.")
    ] = False,
    format_name: options.FormatName = None,
    encoding: options.Encoding = "utf-8",
    runtime: options.RuntimeName = None,
    threads: options.Threads = None,
) -> None:
    """Find the entities in titles."""
    documents: Iterable[Document | InputError]
    if title is not None and not files:
        documents = [Document(title, body or "")]
    elif title is not None or body is not None or (not files and sys.stdin.isatty()):
        raise InputError("Give files, or pipe documents in, or give --title (with or without --body).")
    else:
        documents = read_documents(files or [STANDARD_STREAM], format_name, encoding)
    if output and output.is_file() and any(path.is_file() and output.samefile(path) for path in files or ()):
        raise InputError(
            "this is also an input, which the results would replace. Name another file", str(output)
        )
    writer = format_of(output or STANDARD_STREAM).load()()

    problems = Problems()
    loaded = gistner.load(model, selector=selector, decoder=decoder, runtime=runtime, threads=threads)
    results = problems.watch(loaded.tag_many(documents))
    if output and output != STANDARD_STREAM:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwind, to tidy up
        with replacing(output) as stream:
            writer.write(results, stream, with_body)
            if not problems.good:
                problems.raise_if_any(f"nothing was written to {output}")
    elif sys.stdout.isatty() and not output:
        _highlight(results, loaded.labels)
    else:
        writer.write(results, sys.stdout.buffer, with_body)
        sys.stdout.flush()
    problems.raise_if_any(f"{problems.good:,} tagged")


def _highlight(results: Iterable[Result], labels: Iterable[str]) -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    colours = {label: _COLOURS[index % len(_COLOURS)] for index, label in enumerate(labels)}
    for result in results:
        if result.error:
            continue
        title = _control.sub(" ", result.title)  # an escape sequence in a title must not reach the terminal
        line, done = Text(), 0
        for entity in result.entities:
            line.append(title[done : entity.start])
            line.append(f"[{title[entity.start : entity.end]} ", f"bold {colours[entity.label]}")
            line.append(f"{entity.label}]", colours[entity.label])
            done = entity.end
        console.print(line.append(title[done:]))
