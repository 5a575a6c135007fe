"""The client against a small gRPC server that fails on demand, also on the oldest supported libraries."""

import asyncio
import itertools
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

import gistner_client
from gistner_client import AsyncClient, Client
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1 import gistner_pb2_grpc

Code = grpc.StatusCode
BUSY = (Code.RESOURCE_EXHAUSTED, ("grpc-retry-pushback-ms", "20"))


class Echo(gistner_pb2_grpc.GistnerServicer):
    def __init__(self):
        self.failures, self.calls, self.port = [], [], 0
        self.start()

    def start(self):
        self.server = grpc.server(ThreadPoolExecutor(4))
        gistner_pb2_grpc.add_GistnerServicer_to_server(self, self.server)
        self.port = self.server.add_insecure_port(f"127.0.0.1:{self.port}")
        self.address = f"127.0.0.1:{self.port}"
        self.server.start()

    def answer(self, request, documents, context):
        self.calls.append((request.ByteSize(), context.time_remaining(), dict(context.invocation_metadata())))
        if self.failures:
            code, *trailers = self.failures.pop(0)
            context.set_trailing_metadata(trailers)
            context.abort(code, "on demand")
        return [pb.Result(id=document.id, title=document.title) for document in documents]

    def Tag(self, request, context):
        return pb.TagResponse(result=self.answer(request, [request.document], context)[0])

    def TagBatch(self, request, context):
        return pb.TagBatchResponse(results=self.answer(request, request.documents, context))


@pytest.fixture
def echo():
    echo = Echo()
    yield echo
    echo.server.stop(0).wait()


def tag_sync(address, **settings):
    with Client(address, **settings) as client:
        return client.tag("title")


def tag_async(address, **settings):
    async def call():
        async with AsyncClient(address, **settings) as client:
            return await client.tag("title")

    return asyncio.run(call())


@pytest.mark.parametrize("tag", [tag_sync, tag_async])
def test_a_busy_or_absent_server_is_tried_again_within_one_deadline(echo, tag):
    echo.failures = [BUSY, (Code.UNAVAILABLE,), (Code.CANCELLED,)]
    assert tag(echo.address, token="secret").title == "title"
    assert len(echo.calls) == 4
    assert all(seconds < 302 and sent["authorization"] == "Bearer secret" for _, seconds, sent in echo.calls)


@pytest.mark.parametrize("tag", [tag_sync, tag_async])
@pytest.mark.parametrize(
    ("failure", "kind", "retry_for"),
    [
        ((Code.INVALID_ARGUMENT,), "InputError", 30),
        ((Code.RESOURCE_EXHAUSTED,), "InputError", 30),
        ((Code.INTERNAL,), "PluginError", 30),
        ((Code.UNAUTHENTICATED,), "AuthenticationError", 30),
        ((Code.DEADLINE_EXCEEDED,), "DeadlineError", 30),
        ((Code.UNIMPLEMENTED,), "ClientError", 30),
        ((Code.UNAVAILABLE,), "UnavailableError", 0),
        ((Code.RESOURCE_EXHAUSTED, ("grpc-retry-pushback-ms", "60000")), "OverloadedError", 30),
    ],
)
def test_errors_have_types_and_hopeless_calls_are_made_once(echo, tag, failure, kind, retry_for):
    echo.failures = [failure]
    with pytest.raises(gistner_client.ClientError) as raised:
        tag(echo.address, retry_for=retry_for)
    assert (type(raised.value).__name__, raised.value.code, len(echo.calls)) == (kind, failure[0], 1)


def test_tag_many_streams_an_endless_source_in_order_across_a_restart(echo):
    source = itertools.count()
    with Client(echo.address) as client:
        results = client.tag_many(map(str, source))
        before = list(itertools.islice(results, 1000))
        echo.server.stop(0).wait()
        threading.Timer(0.3, echo.start).start()
        after = list(itertools.islice(results, 4000))
    assert [result.title for result in before + after] == list(map(str, range(5000)))
    assert next(source) < 6500


def test_async_tag_many_does_too(echo):
    async def scenario():
        titles = []
        async with AsyncClient(echo.address) as client:
            async for result in client.tag_many(map(str, range(3000))):
                titles.append(result.title)
                if len(titles) == 300:
                    echo.server.stop(0).wait()
                    threading.Timer(0.3, echo.start).start()
        return titles

    assert asyncio.run(scenario()) == list(map(str, range(3000)))


def test_calls_are_split_by_bytes(echo):
    with Client(echo.address) as client:
        assert len(list(client.tag_many([("title", "的" * 100_000)] * 40))) == 40
    assert max(size for size, _, _ in echo.calls) < 2 * 2**20


def test_a_token_leaves_the_machine_only_under_tls(echo):
    """To the client, this spelling of the address is not loopback."""
    with pytest.raises(gistner_client.UnavailableError):
        tag_sync(f"ipv4:{echo.address}", token="secret", retry_for=0)
    assert not echo.calls
    assert tag_sync(f"ipv4:{echo.address}", token="secret", tls=False).title == "title"


@pytest.mark.skipif(sys.version_info < (3, 12), reason="this is that run")
def test_the_oldest_supported_python_and_libraries():
    oldest, python = Path(sys.prefix, "oldest"), shutil.which("python3.11", path=os.defpath)
    if not os.environ.get("CI") and not (python and oldest.exists()):
        pytest.skip("needs python3.11, and the libraries that scripts/test installs for it")
    env = {"PYTHONPATH": f"{oldest}:{Path(gistner_client.__file__).parent.parent}"}
    versions = "import grpc, google.protobuf as p; print(grpc.__version__, p.__version__)"
    assert subprocess.check_output([python, "-c", versions], env=env).split() == [b"1.62.0", b"4.25.0"]
    command = [python, "-m", "pytest", "-q", "--noconftest", "-p", "no:cacheprovider", __file__]
    subprocess.run(command, env=env, check=True, timeout=170)
