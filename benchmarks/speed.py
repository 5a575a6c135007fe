"""Time one model through Python and the CLI, from raw text to entities. Linux only.

python benchmarks/speed.py ARTICLES.jsonl [--model M]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from timing import GISTNER, Record, median_seconds, one_core, peak_megabytes, read_records, report

import gistner


def time_cli(name: str, path: Path, records: list[Record]) -> None:
    def run(*arguments: str | Path) -> None:
        subprocess.run([*GISTNER, "tag", "--model", name, *arguments], stdout=subprocess.DEVNULL, check=True)

    report(
        "CLI, one title from a cold start", median_seconds(lambda: run("--title", records[0]["title"])), "s"
    )
    report("CLI, the file, with start-up", len(records) / median_seconds(lambda: run(path)), "documents/s")
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch, "large.jsonl")
        large.write_bytes((path.read_bytes().rstrip() + b"\n") * 10)
        report(
            "CLI, the file ten times",
            10 * len(records) / median_seconds(lambda: run(large), 3),
            "documents/s",
        )
        report("CLI, peak memory on that", peak_megabytes([*GISTNER, "tag", "--model", name, large])[0], "MB")


def time_python(name: str, records: list[Record]) -> None:
    model = gistner.load(name)
    bodies = [record["body"] for record in records]
    longer = [record | {"body": "\n".join((bodies * 2)[i : i + 10])} for i, record in enumerate(records)]
    for what, documents in (("Python, tag_many", records), ("Python, bodies ten times as long", longer)):
        seconds = median_seconds(lambda: list(model.tag_many(documents)))  # noqa: B023
        report(what, len(records) / seconds, "documents/s")
    calls = iter(records * 200)
    report("Python, one call", 1000 * median_seconds(lambda: model.tag(*_pair(next(calls))), 200), "ms")


def _pair(record: Record) -> tuple[str, str]:
    return record["title"], record["body"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--model", default="zh-news")
    arguments = parser.parse_args()
    records = read_records(arguments.articles)
    print("One core")
    with one_core():
        time_python(arguments.model, records)
        time_cli(arguments.model, arguments.articles, records)


if __name__ == "__main__":
    main()
