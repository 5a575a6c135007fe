"""Time one model through Python, the CLI and gRPC, from raw text to entities. Linux only.

python benchmarks/speed.py ARTICLES.jsonl [--model M]
"""

import argparse
import asyncio
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from timing import GISTNER, median_seconds, one_core, peak_megabytes, report, serving

import gistner
from gistner_client import AsyncClient, Client

Records = list[dict[str, Any]]


def time_cli(name: str, path: Path, records: Records) -> None:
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


def time_python(name: str, records: Records) -> None:
    model = gistner.load(name)
    bodies = [record["body"] for record in records]
    longer = [record | {"body": "\n".join((bodies * 2)[i : i + 10])} for i, record in enumerate(records)]
    for what, documents in (("Python, tag_many", records), ("Python, bodies ten times as long", longer)):
        seconds = median_seconds(lambda: list(model.tag_many(documents)))  # noqa: B023
        report(what, len(records) / seconds, "documents/s")
    calls = iter(records * 200)
    report("Python, one call", 1000 * median_seconds(lambda: model.tag(*_pair(next(calls))), 200), "ms")


def time_grpc(name: str, records: Records) -> None:
    async def callers(address: str) -> None:
        queue = iter(records)
        async with AsyncClient(address) as client:

            async def caller() -> None:
                for record in queue:
                    await client.tag(*_pair(record))

            await asyncio.gather(*(caller() for _ in range(64)))

    began = time.perf_counter()
    with serving(name) as address:
        report("gRPC, start until ready", time.perf_counter() - began, "s")
        with Client(address) as client:
            seconds = median_seconds(lambda: list(client.tag_many(records)))
            report("gRPC, tag_many", len(records) / seconds, "documents/s")
            calls = iter(records * 200)
            seconds = median_seconds(lambda: client.tag(*_pair(next(calls))), 200)
            report("gRPC, one call", 1000 * seconds, "ms")
        seconds = median_seconds(lambda: asyncio.run(callers(address)), 3)
        report("gRPC, 64 concurrent callers", len(records) / seconds, "documents/s")


def _pair(record: dict[str, Any]) -> tuple[str, str]:
    return record["title"], record["body"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--model", default="zh-news")
    arguments = parser.parse_args()
    records = [json.loads(line) for line in arguments.articles.read_bytes().splitlines()]
    print("One core")
    with one_core():
        time_python(arguments.model, records)
        time_cli(arguments.model, arguments.articles, records)
    print(f"{gistner.usable_cores()} cores, shared by the client, the front and two workers")
    time_grpc(arguments.model, records)


if __name__ == "__main__":
    main()
