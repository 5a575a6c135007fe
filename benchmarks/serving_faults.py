"""The server under kills, a lost node, reloads, overload and a long run. All on loopback, and bounded.

python benchmarks/serving_faults.py ARTICLES.jsonl [kills] [node] [reloads] [overload] [soak]
"""

import asyncio
import itertools
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import grpc
import psutil
from timing import Record, Server, read_records, report, seconds_of, serving

import gistner
from gistner_client import AsyncClient, Client
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub

MODEL = "zh-news"
REQUESTS = 100_000
FAULT_SECONDS = 10


def distinct(records: list[Record], count: int) -> Iterator[Record]:
    """No title or body comes twice: each gains three characters that spell its number."""
    for number, record in zip(range(count), itertools.cycle(records)):
        mark = "".join(chr(0x4E00 + number // 101**place % 101 * 97) for place in range(3))
        yield {"id": str(number), "title": f"{record['title']} {mark}", "body": f"{mark}。{record['body']}"}


def checked_calls(server: Server, records: list[Record], fault: Callable[[], bool]) -> None:
    """Single calls, which the client never repeats, each compared with the answer in process."""
    expected = [result.entities for result in gistner.load(MODEL).tag_many(records)]
    outcomes: Counter[str] = Counter()
    slowest, done = 0.0, threading.Event()

    def disturb() -> None:
        while not done.wait(FAULT_SECONDS):
            outcomes["faults"] += fault()

    async def caller(client: AsyncClient, numbers: Iterator[int]) -> None:
        nonlocal slowest
        for number in numbers:
            record, wanted = records[number % len(records)], expected[number % len(records)]
            began = time.perf_counter()
            result = await client.tag(record["title"], record["body"])
            slowest = max(slowest, time.perf_counter() - began)
            same = (result.title, len(result.entities)) == (record["title"], len(wanted)) and all(
                (a.start, a.end, a.label) == (b.start, b.end, b.label) and abs(a.score - b.score) <= 1e-4
                for a, b in zip(result.entities, wanted, strict=True)
            )
            outcomes["same" if same else "changed"] += 1

    async def callers() -> None:
        async with AsyncClient(server.address, retry_for=0) as client:
            numbers = iter(range(REQUESTS))
            await asyncio.gather(*(caller(client, numbers) for _ in range(64)))

    threading.Thread(target=disturb).start()
    try:
        seconds = seconds_of(lambda: asyncio.run(callers()))
    finally:
        done.set()
    logged = Counter(line.split(":")[0].split(" zh-news")[0] for line in server.log)
    print(
        f"{dict(outcomes)} in {seconds:.0f} s; the slowest call took {slowest:.1f} s. Logged: {dict(logged)}"
    )


def kills(records: list[Record]) -> None:
    def kill_the_oldest() -> bool:
        ready = [int(line.split()[3]) for line in server.log if line.startswith("worker ready")]
        os.kill(next(pid for pid in ready[-2:] if psutil.pid_exists(pid)), signal.SIGKILL)
        return True

    with serving(MODEL, "--workers", "2") as server:
        checked_calls(server, records, kill_the_oldest)


def node(records: list[Record]) -> None:
    command = [sys.executable, str(Path(__file__).parent.parent / "scripts/two_nodes.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as nodes:
        assert nodes.stdout
        cluster = json.loads(nodes.stdout.readline())
        doomed = [psutil.Process(cluster["raylets"][1])]

        def kill_the_second() -> bool:
            if not doomed:
                return False
            for process in (doomed[0], *doomed.pop().children(recursive=True)):
                process.kill()
            return True

        with serving(
            MODEL, "--workers", "2", "--ray-address", cluster["address"], env=cluster["env"]
        ) as server:
            checked_calls(server, records, kill_the_second)


def reloads(records: list[Record]) -> None:
    def reload() -> bool:
        card = json.loads((folder / gistner.MANIFEST).read_bytes())
        card["training"]["reloaded"] = time.time()  # the same answers, but a folder that must be loaded anew
        (folder / gistner.MANIFEST).write_text(json.dumps(card))
        os.kill(server.pid, signal.SIGHUP)
        return True

    with tempfile.TemporaryDirectory() as scratch:
        folder = shutil.copytree(gistner.find_model(MODEL), Path(scratch, MODEL))
        with serving(str(folder), "--workers", "2") as server:
            checked_calls(server, records, reload)


def megabytes(server: Server) -> float:
    """The front, the workers and all of Ray, with shared pages counted once."""
    front, total = psutil.Process(server.pid), 0
    for process in (front, *front.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total / 1e6


def overload(records: list[Record], size: int = 100, seconds: int = 60) -> None:
    documents = [pb.Document(title=record["title"], body=record["body"]) for record in records]
    batches = [
        pb.TagBatchRequest(documents=part) for part in itertools.batched(documents, size, strict=False)
    ]
    times: dict[str, list[float]] = defaultdict(list)

    async def call(stub: GistnerStub, batch: pb.TagBatchRequest) -> None:
        began = time.perf_counter()
        code = await stub.TagBatch(batch, timeout=60).code()
        times[code.name].append(time.perf_counter() - began)

    async def offer(rate: float) -> None:
        """The calls come on time, whatever becomes of the earlier ones."""
        async with grpc.aio.insecure_channel(server.address) as channel, asyncio.TaskGroup() as calls:
            stub, began = GistnerStub(channel), time.perf_counter()
            for number, batch in zip(range(int(seconds * rate / size)), itertools.cycle(batches[:-1])):
                await asyncio.sleep(began + number * size / rate - time.perf_counter())
                calls.create_task(call(stub, batch))
        report("Every call is answered after a further", time.perf_counter() - began - seconds, "s")

    def small_calls(count: int) -> float:
        return 1000 * statistics.median(seconds_of(lambda: client.tag("总理访问法国")) for _ in range(count))

    with serving(MODEL, "--workers", "2") as server, Client(server.address, retry_for=0) as client:
        capacity = 4 * len(records) / seconds_of(lambda: list(client.tag_many(records * 4)))
        report("Capacity", capacity, "documents/s")
        report("A small call before", small_calls(20), "ms")
        memory, during = [megabytes(server)], []
        load = threading.Thread(target=asyncio.run, args=(offer(5 * capacity),))
        load.start()
        for _ in range(seconds // 10 - 1):
            time.sleep(10)
            memory.append(megabytes(server))
            during.append(small_calls(5))
        load.join()
        report("A small call during it", statistics.median(during), "ms")
        report("The first small call after", small_calls(1), "ms")
    print("MB every 10 s:", [round(value) for value in memory])
    for code, taken in times.items():
        median, high = (1000 * statistics.quantiles(taken, n=100)[n] for n in (49, 98))
        print(f"{code}: {len(taken) * size / seconds:,.0f} documents/s, in {median:.0f} ms (99%: {high:.0f})")


def soak(records: list[Record], count: int = 500_000) -> None:
    memory = []
    with serving(MODEL, "--workers", "2") as server, Client(server.address) as client:
        for number, result in enumerate(client.tag_many(distinct(records, count)), start=1):
            assert result.id == str(number - 1) and not result.error
            if number == 5000 or number % (count // 5) == 0:
                memory.append(megabytes(server))
    print(f"MB after 5,000 documents and then every {count // 5:,}:", [round(value) for value in memory])
    report("Growth", 100 * (memory[-1] / memory[0] - 1), "%")


if __name__ == "__main__":
    trials = {trial.__name__: trial for trial in (kills, node, reloads, overload, soak)}
    for name in sys.argv[2:] or trials:
        print(f"\n{name}", flush=True)
        trials[name](read_records(Path(sys.argv[1])))
