"""Real servers and Ray clusters on loopback, each ended with the test that started it."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from support import GISTNER, ROOT

PATIENCE = 120


@contextmanager
def started(*command, env=None):
    """A process in a group of its own. Whatever is left of it afterwards is ended."""
    with subprocess.Popen(
        [*map(str, command)],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                family = psutil.Process(process.pid).children(recursive=True)
                process.terminate()
                for survivor in psutil.wait_procs([psutil.Process(process.pid), *family], timeout=30)[1]:
                    survivor.kill()


class Server:
    def __init__(self, process):
        self.process, self.log = process, []
        self._unread = queue.Queue()
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self):
        with suppress(ValueError):
            for line in self.process.stderr:
                self.log.append(line)
                self._unread.put(line)
        self._unread.put(None)

    def next_line(self, start):
        while (line := self._unread.get(timeout=PATIENCE)) and not line.startswith(start):
            pass
        assert line, "".join(self.log)
        return line.strip()

    def workers(self):
        """The living workers that the log has announced, from process id to the rest of the line."""
        lines = re.findall(r"worker ready: pid (\d+) (.*)", "".join(self.log))
        return {int(pid): rest for pid, rest in lines if running([int(pid)])}

    def is_healthy(self, service=""):
        with grpc.insecure_channel(self.address) as channel:
            request = health_pb2.HealthCheckRequest(service=service)
            answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=PATIENCE)
        return answer.status == answer.SERVING

    def metric(self, name, **labels):
        address = next(line for line in self.log if line.startswith("metrics on")).split()[-1]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://{address}") as page:
            families = text_string_to_metric_families(page.read().decode())
        return sum(s.value for f in families for s in f.samples if (s.name, s.labels) == (name, labels))


@contextmanager
def serving(*arguments, env=None):
    with started(*GISTNER, "serve", "--port", "0", *arguments, env=env) as process:
        server = Server(process)
        server.address = server.next_line("serving").split()[-1]
        yield server


@contextmanager
def two_nodes(*arguments):
    command = [sys.executable, ROOT / "scripts/two_nodes.py", *map(str, arguments)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        cluster = SimpleNamespace(**json.loads(process.stdout.readline()))
        cluster.arguments = ("--ray-address", cluster.address)
        yield cluster


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found = process if isinstance(process, psutil.Process) else psutil.Process(process)
            alive += [found] * (found.status() != psutil.STATUS_ZOMBIE)
    return alive


def kill_with_descendants(pid):
    parent = psutil.Process(pid)
    for process in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


# Its body tells it what to do. It notes every body that it sees, and waits while a file of that name exists.
OBEDIENT_PLUGIN = """
import os, pathlib, sys, time
from gistner import Component, Selector, hookimpl

HERE = pathlib.Path(__file__).parent

class Obedient(Selector):
    def select(self, document):
        order = document.body.split()[0]
        with (HERE / "seen").open("a", encoding="utf-8") as seen:
            print(order, file=seen)
        while order == "hang" or (HERE / order).exists():
            time.sleep(0.02)
        if order == "crash":
            os._exit(1)
        if order == "exit":
            sys.exit(document.title)
        if order == "raise":
            raise KeyError(document.title)
        return []

@hookimpl
def gistner_selectors():
    return [Component("obedient", Obedient)]
"""
