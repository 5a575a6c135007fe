"""Clocks and gauges for the benchmarks. Linux only."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

GISTNER = [sys.executable, "-m", "gistner"]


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


@contextmanager
def serving(model: str) -> Iterator[str]:
    """The address of a server with two workers."""
    command = [*GISTNER, "serve", "--model", model, "--workers", "2", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(line for line in server.stderr or () if line.startswith("serving")).split()[-1]
        finally:
            server.terminate()
