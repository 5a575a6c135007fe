"""A real server with real Ray workers, on loopback."""

import asyncio
import dataclasses
import os
import signal
import socket
import time
from contextlib import suppress

import grpc
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import gistner
import gistner_client
from gistner_client import AsyncClient, Client, ClientError, InputError
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub
from support import (
    ARTICLES,
    GISTNER,
    assert_same_entities,
    awkward_documents,
    cli,
    install_plugin,
    records,
    serving,
    started,
)

DOCUMENTS = records(ARTICLES.read_text(encoding="utf-8")) + awkward_documents(600)
Health = health_pb2.HealthCheckResponse


@pytest.fixture(scope="module")
def address():
    with serving("--model", "zh-news", "--workers", "2") as (_, address):
        yield address


@pytest.fixture
def client(address):
    with Client(address) as client:
        yield client


@pytest.fixture
def channel(address):
    with grpc.insecure_channel(address) as channel:
        yield channel


def health(channel, service=""):
    return (
        health_pb2_grpc.HealthStub(channel)
        .Check(health_pb2.HealthCheckRequest(service=service), timeout=30)
        .status
    )


def running(processes):
    alive = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            alive += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return alive


def test_invariant_3_the_server_agrees_with_python(client, zh_news):
    remote, local = list(client.tag_many(iter(DOCUMENTS))), list(zh_news.tag_many(DOCUMENTS))
    assert_same_entities(remote, local)
    for ours, theirs in zip(local, remote, strict=True):
        assert (ours.id, ours.title, ours.fingerprint) == (theirs.id, theirs.title, theirs.fingerprint)
        fields = [
            [dataclasses.asdict(e) | {"score": 0} for e in result.entities] for result in (ours, theirs)
        ]
        assert fields[0] == fields[1]


def test_the_async_client_and_concurrent_callers(address, zh_news):
    async def source():
        for document in DOCUMENTS:
            yield document

    async def scenario():
        async with AsyncClient(address) as client:
            with pytest.raises(InputError):
                await client.tag("长" * 10_001)
            assert (await client.info()).workers == 2
            unary = await asyncio.gather(*(client.tag(d["title"], d.get("body")) for d in DOCUMENTS))
            return (
                unary,
                [r async for r in client.tag_many(source())],
                [r async for r in client.tag_many(DOCUMENTS)],
            )

    for results in asyncio.run(scenario()):
        assert_same_entities(results, zh_news.tag_many(DOCUMENTS))


def test_invariant_2_bad_documents_keep_their_places(client):
    sectioned = gistner_client.Document("北京", "正文", "4", [gistner_client.Section("claim", 0, 9)])
    documents = [
        "北京",
        {"id": 1},
        {"id": 2, "title": "长" * 10_001},
        {"id": 3, "title": "\ud83d"},
        sectioned,
    ]
    results = list(client.tag_many([*documents, ("北京", "正文"), {"title": "北京", "year": 2**60}]))
    assert [result.id for result in results if result.error_kind == "input"] == ["1", "2", "3", "4"]
    assert [result.error is None for result in results] == [True, False, False, False, False, True, True]
    assert results[-1].metadata == {"year": 2**60}


def test_bodies_at_the_limit_are_split_across_calls(client):
    results = list(client.tag_many([("总理访问法国", "的" * gistner.MAX_BODY_LENGTH)] * 12))
    assert [[entity.text for entity in result.entities] for result in results] == [["法国"]] * 12


def test_the_stream_answers_in_order_and_goes_on_after_an_error(channel):
    documents = [
        pb.Document(id=str(i), title="总理访问法国", metadata_json="[" * (i == 5)) for i in range(1000)
    ]
    responses = GistnerStub(channel).TagStream((pb.TagRequest(document=d) for d in documents), timeout=60)
    found = [(r.result.id, len(r.result.entities), r.result.HasField("error")) for r in responses]
    assert found == [(str(i), int(i != 5), i == 5) for i in range(1000)]


def test_an_oversize_batch_is_refused(channel):
    with pytest.raises(grpc.RpcError, match="the limit is 1,000"):
        GistnerStub(channel).TagBatch(pb.TagBatchRequest(documents=[pb.Document()] * 1001), timeout=60)


def test_info_health_and_reflection(client, channel, zh_news):
    info = client.info()
    (model,) = info.models
    assert (model.name, model.fingerprint, tuple(model.labels)) == (
        "zh-news",
        zh_news.fingerprint,
        zh_news.labels,
    )
    assert (model.stages["selector"], info.limits.title_length) == ("windows", gistner.MAX_TITLE_LENGTH)
    assert health(channel) == health(channel, "gistner.v1.Gistner") == Health.SERVING
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert {"gistner.v1.Gistner", "grpc.health.v1.Health"} <= set(reflected.get_services())
    assert reflected.FindFileContainingSymbol("gistner.v1.Gistner").name == "gistner/v1/gistner.proto"


def test_a_port_in_use_is_refused(address):
    done = cli("serve", "--port", address.split(":")[1])
    assert done.returncode == 1
    assert "choose another with --port" in done.stderr


def test_the_example_plugins_run_in_a_worker_and_sigterm_leaves_nothing():
    local = gistner.load("zh-news", selector="lead", decoder="places-only")
    with (
        serving("--selector", "lead", "--decoder", "places-only") as (process, address),
        Client(address) as client,
    ):
        assert_same_entities(client.tag_many(DOCUMENTS[:5]), local.tag_many(DOCUMENTS[:5]))
        with pytest.raises(InputError, match="does not look Chinese"):
            client.tag("Mayor opens new bridge")
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        assert process.wait(60) == 0
        assert family
        assert not running(family)
        with pytest.raises(ClientError, match="UNAVAILABLE"):
            client.tag("北京")


GATED_PLUGIN = """
import os, pathlib, time
from gistner import Component, Selector, hookimpl

class Gated(Selector):
    def select(self, document):
        while not pathlib.Path(__file__).with_name("open").exists():
            time.sleep(0.05)
        if document.body == "crash":
            os._exit(1)
        return [(0, 1 // (document.body != "raise"))]

@hookimpl
def gistner_selectors():
    return [Component("gated", Gated)]
"""


def test_ready_only_when_warm_then_faults_then_ctrl_c(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = install_plugin(tmp_path, "gated", GATED_PLUGIN)
    with (
        started(*GISTNER, "serve", "--port", port, "--selector", "gated", env=env) as process,
        grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.max_reconnect_backoff_ms", 500)]) as channel,
        Client(f"127.0.0.1:{port}") as client,
    ):
        grpc.channel_ready_future(channel).result(timeout=120)
        assert health(channel) == Health.NOT_SERVING
        with pytest.raises(ClientError, match="warming up"):
            client.tag("北京")
        (tmp_path / "open").touch()
        assert next(line for line in process.stderr if line.startswith("serving"))
        assert health(channel) == Health.SERVING

        with pytest.raises(ClientError, match="INTERNAL: The selector 'gated'"):
            client.tag("北京", "raise")
        with pytest.raises(ClientError, match="UNAVAILABLE: The worker failed"):
            client.tag("北京", "crash")
        assert client.tag("总理访问法国", "正文").entities

        family = psutil.Process(process.pid).children(recursive=True)
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        assert process.wait(60) == 0
        assert not running(family)
        assert "Traceback" not in process.stderr.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_ray_starts_leaves_nothing(number):
    with started(*GISTNER, "serve", "--port", "0") as process:
        while len(family := psutil.Process(process.pid).children(recursive=True)) < 3:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(60) == 0
        assert not running(family)
        assert "Traceback" not in process.stderr.read()


@pytest.mark.parametrize(("name", "selector"), [("gist-sbert", None), ("gist-noun-textrank", "wmd")])
def test_stages_with_networks_and_assets_of_their_own_are_served(tiny_folder, name, selector):
    folder = tiny_folder(name)
    documents = [d | {"body": d["body"].replace("的", "。") * 3} for d in DOCUMENTS[-40:]]
    swap = ("--selector", selector) if selector else ()
    with serving("--model", folder, *swap) as (_, address), Client(address) as client:
        assert_same_entities(
            client.tag_many(documents), gistner.load(folder, selector=selector).tag_many(documents)
        )


def test_whole_documents_agree_with_python_whatever_other_callers_ask(address, zh_news):
    body = "总理昨天抵达法国。\n代表团随后前往德国。"
    parts = [
        {"name": "abstract", "start": 0, "end": 9},
        {"name": "claims", "start": 10, "end": 20, "number": 3},
    ]
    documents = [{"title": "总理访问印度", "body": body, "sections": parts}, *DOCUMENTS[:40]]
    scopes = [{}, {"whole": True}, {"sections": "claims"}, {"sections": ["title", "abstract"]}]

    def places(results):
        return [
            [(e.field, e.start, e.text, e.section, e.section_number) for e in r.entities] for r in results
        ]

    async def ask(client, scope):
        return places([result async for result in client.tag_many(documents, **scope)])

    async def ask_together():
        async with AsyncClient(address) as client:
            return await asyncio.gather(*(ask(client, scope) for scope in scopes))

    answers = asyncio.run(ask_together())
    assert answers == [places(zh_news.tag_many(documents, **scope)) for scope in scopes]
    assert answers[2][0] == [("body", 17, "德国", "claims", 3)]
    with Client(address) as client:
        assert [entity.text for entity in client.tag(body=body, whole=True).entities] == ["法国", "德国"]
        with pytest.raises(InputError, match="no title"):
            client.tag(body=body)
