"""What the server costs: against the same model in process, and against Ray Serve's gRPC proxy. Linux only.

python benchmarks/serving_speed.py ARTICLES.jsonl [--model M] [--ray-serve]

--ray-serve needs `pip install "ray[serve]"`. Run it with no network but loopback, as in `unshare --net`.
"""

import argparse
import asyncio
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import grpc
from timing import Record, median_seconds, read_records, report, seconds_of, serving

import gistner
from gistner_client import Client
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub

CALLERS = 64
ROUNDS = 5

loaded = cache(gistner.load)


def tag_on_one_thread(model: str, records: Sequence[Record]) -> None:
    list(loaded(model, threads=1).tag_many(records))


def requests_of(records: Sequence[Record]) -> list[pb.TagRequest]:
    return [pb.TagRequest(document=pb.Document(title=r["title"], body=r["body"])) for r in records]


def stream(address: str, requests: Sequence[pb.TagRequest]) -> None:
    with grpc.insecure_channel(address) as channel:
        assert sum(not r.result.error for r in GistnerStub(channel).TagStream(iter(requests))) == len(
            requests
        )


def concurrently(address: str, requests: Sequence[pb.TagRequest]) -> None:
    async def caller(stub: GistnerStub, pending: Iterator[pb.TagRequest]) -> None:
        for request in pending:
            assert (await stub.Tag(request)).result.fingerprint

    async def callers() -> None:
        async with grpc.aio.insecure_channel(address) as channel:
            stub, pending = GistnerStub(channel), iter(requests)
            await asyncio.gather(*(caller(stub, pending) for _ in range(CALLERS)))

    asyncio.run(callers())


def throughputs(model: str, address: str, records: Sequence[Record]) -> float:
    """Each round takes every way in turn, since the machine's own speed drifts."""
    cores, requests = gistner.usable_cores(), requests_of(records)
    shares = [records[start::cores] for start in range(cores)]
    with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool, Client(address) as client:
        ways = {
            "In process, with every core": lambda: list(loaded(model).tag_many(records)),
            "In a process a core": lambda: list(pool.map(partial(tag_on_one_thread, model), shares)),
            "TagStream": lambda: stream(address, requests),
            "The client's tag_many": lambda: list(client.tag_many(records)),
            f"{CALLERS} callers of Tag": lambda: concurrently(address, requests),
        }
        rounds = [[seconds_of(way) for way in ways.values()] for _ in range(1 + ROUNDS)][1:]
    for name, seconds in zip(ways, zip(*rounds, strict=True), strict=True):
        rate: float = len(records) / statistics.median(seconds)
        report(name, rate, "documents/s")
    return rate


def lone_calls(model: str, address: str, records: Sequence[Record]) -> None:
    local = loaded(model, threads=1)
    with Client(address) as client:
        for name, tag in (("One call in process", local.tag), ("One call of Tag", client.tag)):
            seconds = [seconds_of(partial(tag, record["title"], record["body"])) for record in records[:1000]]
            report(name, 1000 * statistics.median(seconds), "ms")


def ray_serve_rate(model: str, batching: bool, records: Sequence[Record]) -> float:
    script = Path(__file__).with_name("ray_serve_peer.py")
    command = [sys.executable, str(script), model, str(gistner.usable_cores()), str(batching)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        address = next(line for line in peer.stdout or () if line.startswith("127.")).strip()
        return len(records) / median_seconds(partial(concurrently, address, requests_of(records)), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--model", default="zh-news")
    parser.add_argument("--ray-serve", action="store_true")
    arguments = parser.parse_args()
    records, cores = read_records(arguments.articles), gistner.usable_cores()
    print(f"{cores} cores, shared by the callers, the front and {cores} workers")
    began = time.perf_counter()
    with serving(arguments.model, "--workers", str(cores)) as server:
        report("Start until ready", time.perf_counter() - began, "s")
        ours = throughputs(arguments.model, server.address, records)
        lone_calls(arguments.model, server.address, records)
    if arguments.ray_serve:
        for batching in (False, True):
            theirs = ray_serve_rate(arguments.model, batching, records)
            report(f"Ray Serve{' with serve.batch' * batching}, {CALLERS} callers", theirs, "documents/s")
            report("  gistner against that", ours / theirs, "times")


if __name__ == "__main__":
    main()
