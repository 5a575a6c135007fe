"""A real server under lost workers, bad documents, overload, reloads and signals."""

import itertools
import os
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import psutil
import pytest

import gistner
from gistner_client import Client, DeadlineError, PluginError, UnavailableError
from gistner_client.errors import translate
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub
from servers import OBEDIENT_PLUGIN, PATIENCE, Server, running, serving, started, wait_until
from support import GISTNER, assert_same_entities, awkward_documents, install_plugin

pytestmark = pytest.mark.ray

SECRET = "绝密总理访问法国"
OBEY = {"selector": "obedient"}
OWN_CONNECTION = [("grpc.use_local_subchannel_pool", 1)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("faults")


@pytest.fixture(scope="module")
def env(home):
    return install_plugin(home, "obedient", OBEDIENT_PLUGIN)


@pytest.fixture(scope="module")
def shared_server(home, env):
    shutil.copytree(gistner.find_model("zh-news"), home / "model")
    arguments = ("--model", home / "model", "--allow-selector", "obedient", "--metrics-port", "0")
    with serving(*arguments, "--workers", "2", "--worker-timeout", "6", "--queue-mb", "4", env=env) as server:
        yield server
    assert "绝密" not in "".join(server.log)
    assert "Traceback" not in "".join(server.log)


@pytest.fixture
def server(shared_server, home):
    wait_until(lambda: shared_server.metric("gistner_workers") == len(shared_server.workers()) == 2)
    (home / "seen").write_text("")
    return shared_server


@pytest.fixture
def client(server):
    """It does not retry, so whatever is repeated here is the front's doing."""
    with Client(server.address, retry_for=0) as client:
        yield client


def seen(home):
    return (home / "seen").read_text("utf-8").split()


def request(body, title=SECRET):
    return pb.TagRequest(document={"title": title, "body": body}, options=OBEY)


@contextmanager
def both_workers_held(client, home):
    (home / "hold").touch()
    with ThreadPoolExecutor() as threads:
        try:
            for count in (1, 2):
                threads.submit(client.tag, SECRET, "hold", **OBEY)
                wait_until(lambda: seen(home).count("hold") == count)  # noqa: B023
            yield
        finally:
            (home / "hold").unlink()


def test_a_killed_worker_loses_repeats_and_changes_nothing(server, client, zh_news):
    documents = awkward_documents(2500)
    results = client.tag_many(documents)
    first = next(results)
    os.kill(min(server.workers()), signal.SIGKILL)
    results = [first, *results]
    assert [result.id for result in results] == [document["id"] for document in documents]
    assert_same_entities(results, zh_news.tag_many(documents))
    wait_until(lambda: server.metric("gistner_worker_restarts_total", reason="crashed"))


@pytest.mark.parametrize(("order", "said"), [("crash", "crashed"), ("exit", "crashed"), ("hang", "hung")])
def test_a_document_that_ends_its_worker_fails_alone(server, client, order, said):
    before = set(server.workers())
    documents = [(SECRET, order if number == 7 else "fine") for number in range(20)]
    results = list(client.tag_many(documents, **OBEY))
    assert [result.error_kind for result in results] == [None] * 7 + ["plugin"] + [None] * 12
    assert f"A worker {said} on this document" in results[7].error
    assert all(result.entities for result in results if not result.error)
    assert len(before & set(server.workers())) == 1, "the other worker was spared"


def test_a_plugin_that_raises_is_named(client):
    with pytest.raises(PluginError, match="The selector 'obedient'"):
        client.tag(SECRET, "raise", **OBEY)


def test_health_follows_the_workers_and_calls_wait_for_them(server, client):
    for pid in server.workers():
        os.kill(pid, signal.SIGKILL)
    with ThreadPoolExecutor() as threads:
        call = threads.submit(client.tag, SECRET)
        wait_until(lambda: not server.is_healthy())
        assert call.result().entities
    wait_until(server.is_healthy)


def test_cancelled_and_expired_calls_are_not_computed(server, client, home):
    with grpc.insecure_channel(server.address) as channel, both_workers_held(client, home):
        cancelled = GistnerStub(channel).Tag.future(request("cancelled"))
        wait_until(lambda: server.metric("gistner_queued_documents") == 1)
        cancelled.cancel()
        wait_until(lambda: not server.metric("gistner_queued_documents"))
        with Client(server.address, timeout=0.3) as hasty, pytest.raises(DeadlineError):
            hasty.tag(SECRET, "expired", **OBEY)
        wait_until(lambda: server.metric("gistner_call_seconds_count", method="Tag", code="CANCELLED") >= 2)
    client.tag(SECRET, "wanted", **OBEY)
    assert seen(home) == ["hold", "hold", "wanted"]


def test_a_full_queue_refuses_the_large_caller_and_puts_the_small_one_first(server, client, home):
    batch = pb.TagBatchRequest(documents=[request("large " * 100).document] * 400, options=OBEY)
    with grpc.insecure_channel(server.address) as channel:
        stub = GistnerStub(channel)
        with both_workers_held(client, home):
            admitted = [stub.TagBatch.future(batch, timeout=PATIENCE) for _ in range(2)]
            wait_until(lambda: server.metric("gistner_queued_bytes") > 2**21)
            with pytest.raises(grpc.RpcError) as refused:
                stub.TagBatch(batch, timeout=PATIENCE)
            waiting = server.metric("gistner_queued_documents")
            small = stub.Tag.future(request("small"), timeout=PATIENCE)
            wait_until(lambda: server.metric("gistner_queued_documents") > waiting)
        assert refused.value.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert translate(refused.value, "").retry_after > 0
        assert small.result().result.entities
        assert [len(call.result().results) for call in admitted] == [400, 400]
        assert len(stub.TagBatch(batch, timeout=PATIENCE).results) == 400
    assert seen(home).count("large") == 1200
    assert seen(home).index("small") < 400


def test_a_stream_that_is_not_read_stops_being_read_and_holds_no_room(server, client):
    padded = pb.TagRequest(document={"title": SECRET, "metadata_json": f'{{"a": "{"x" * 100_000}"}}'})
    sent = itertools.count()
    with grpc.insecure_channel(server.address, OWN_CONNECTION) as channel:
        responses = GistnerStub(channel).TagStream(padded for _ in range(2000) if next(sent) >= 0)
        answered = []
        while len(answered) < 20 or len(set(answered[-20:])) > 1:
            assert client.tag(SECRET).entities
            answered.append(server.metric("gistner_batch_documents_sum") - len(answered))
        assert next(sent) < 400
        assert len(list(itertools.islice(responses, 400))) == 400
        responses.cancel()
    wait_until(lambda: not server.metric("gistner_queued_bytes"))


def test_a_reload_drops_nothing_and_a_failed_one_keeps_the_old_model(server, client, home, zh_news):
    folder, stop = home / "model", threading.Event()

    def reload(source, outcome):
        shutil.rmtree(folder)
        shutil.copytree(gistner.find_model(source), folder)
        if outcome == "reload failed":  # sound on disk, so that it is a worker that finds the fault
            (folder / "graphs/main.onnx").write_bytes(b"not a graph")
            gistner.write_manifest(folder, gistner.read_manifest(gistner.find_model(source)))
        server.process.send_signal(signal.SIGHUP)
        assert server.next_line("reload").startswith(outcome)
        return client.tag(SECRET).fingerprint

    def fingerprints():
        return [client.tag(SECRET).fingerprint for _ in iter(stop.is_set, True)]

    with ThreadPoolExecutor() as threads:
        steady = threads.submit(fingerprints)
        try:
            assert reload("zh-fine", "reload failed") == zh_news.fingerprint
            for pid in (killed := set(server.workers())):
                os.kill(pid, signal.SIGKILL)  # their replacements need the old model, which is off the disk
            wait_until(lambda: len(set(server.workers()) - killed) == 2)
            fine = reload("zh-fine", "reloaded")
            assert client.info().models[0].fingerprint == fine == gistner.load("zh-fine").fingerprint
            os.kill(max(server.workers()), signal.SIGKILL)  # a loss just before does not fail a reload
            assert reload("zh-news", "reloaded") == zh_news.fingerprint
        finally:
            stop.set()
    changes = [fingerprint for fingerprint, _ in itertools.groupby(steady.result())]
    assert changes[:2] == [zh_news.fingerprint, fine]
    assert len(changes) <= 3


def test_ready_only_when_warm_and_ctrl_c_drains(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = install_plugin(tmp_path, "obedient", OBEDIENT_PLUGIN)
    warming, held = tmp_path / "在北京市", tmp_path / "hold"
    warming.touch()
    held.touch()
    with (
        started(*GISTNER, "serve", "--port", port, "--selector", "obedient", env=env) as process,
        grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.max_reconnect_backoff_ms", 500)]) as channel,
        Client(f"127.0.0.1:{port}", retry_for=0) as client,
    ):
        server, stub = Server(process), GistnerStub(channel)
        server.address = client.address
        grpc.channel_ready_future(channel).result(timeout=PATIENCE)
        assert not server.is_healthy()
        with pytest.raises(UnavailableError, match="warming up"):
            client.tag("北京")
        warming.unlink()
        server.next_line("serving")
        assert server.is_healthy()

        ended = threading.Event()
        stream = stub.TagStream(itertools.chain([request("fine")], iter(ended.wait, True)), timeout=PATIENCE)
        assert next(stream).result.entities
        call = stub.Tag.future(request("hold"), timeout=PATIENCE)
        wait_until(lambda: "hold" in seen(tmp_path))
        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        with pytest.raises(grpc.RpcError, match="The server is stopping"):
            next(stream)
        ended.set()
        with pytest.raises(UnavailableError):
            client.tag("北京")
        held.unlink()
        assert call.result().result.entities
        assert process.wait(PATIENCE) == 0
        assert not running(family)
        assert "Traceback" not in "".join(server.log)
