"""Clocks and gauges for the benchmarks. Linux only."""

import json
import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

GISTNER = [sys.executable, "-m", "gistner"]

Record = dict[str, Any]


def read_records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def median_seconds(work: Callable[[], object], runs: int = 5) -> float:
    return statistics.median(seconds_of(work) for _ in range(runs))


def report(what: str, value: float, unit: str) -> None:
    print(f"{what:<48}{value:>10,.{2 if value < 100 else 0}f} {unit}", flush=True)


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def peak_megabytes(command: Sequence[str | Path]) -> tuple[float, float]:
    """A command's peak memory, and the seconds that it took."""
    # A child's peak includes its parent's size at the fork, so a small process does the measuring.
    measure = (
        "import resource, subprocess, sys; "
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", measure, *command])
    return int(peak) * 1024 / 1e6, time.perf_counter() - began


class Server(NamedTuple):
    address: str
    pid: int
    log: list[str]


@contextmanager
def serving(model: str, *options: str, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    command = [*GISTNER, "serve", "--model", model, "--port", "0", *options]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env={**os.environ, **(env or {})}
    ) as server:
        assert server.stderr
        log: list[str] = []
        try:
            while not log or not log[-1].startswith("serving"):
                log.append(next(server.stderr))
            address = log[-1].split()[-1]
            threading.Thread(target=log.extend, args=(server.stderr,)).start()
            yield Server(address, server.pid, log)
        finally:
            server.terminate()
            server.wait()
