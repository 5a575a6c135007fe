"""A real server with real Ray workers, on loopback."""

import asyncio
import dataclasses
import signal
import subprocess
import time

import grpc
import psutil
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import gistner
import gistner_client
from gistner_client import AsyncClient, Client, InputError, UnavailableError
from gistner_client.errors import translate
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub
from servers import running, serving, started
from support import ARTICLES, GISTNER, ROOT, assert_same_entities, awkward_documents, cli, records

pytestmark = pytest.mark.ray

DOCUMENTS = records(ARTICLES.read_text(encoding="utf-8")) + awkward_documents(600)


@pytest.fixture(scope="module")
def server():
    models = ("--model", "zh-news", "--model", "fine=zh-fine")
    allowed = ("--allow-selector", "lead", "--allow-decoder", "greedy")
    with serving(*models, *allowed, "--workers", "2", "--metrics-port", "0") as server:
        yield server


@pytest.fixture
def address(server):
    return server.address


@pytest.fixture
def client(address):
    with Client(address) as client:
        yield client


@pytest.fixture
def channel(address):
    with grpc.insecure_channel(address) as channel:
        yield channel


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


def test_a_burst_of_calls_is_not_shed(address):
    async def burst():
        async with AsyncClient(address, retry_for=0) as client:
            return await asyncio.gather(*(client.tag("北京") for _ in range(4000)))

    assert all(result.entities for result in asyncio.run(burst()))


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


def test_info_health_and_reflection(server, client, channel, zh_news):
    info = client.info()
    model, fine = info.models
    assert (model.name, model.fingerprint, tuple(model.labels)) == (
        "zh-news",
        zh_news.fingerprint,
        zh_news.labels,
    )
    assert (model.stages["selector"], info.limits.title_length) == ("windows", gistner.MAX_TITLE_LENGTH)
    assert (fine.name, fine.selectors, fine.decoders) == ("fine", ["windows", "lead"], ["viterbi", "greedy"])
    assert {p.package for p in info.plugins if p.name == "lead"} == {"gistner-example-plugin"}
    assert server.is_healthy()
    assert server.is_healthy("gistner.v1.Gistner")
    reflected = ProtoReflectionDescriptorDatabase(channel)
    assert {"gistner.v1.Gistner", "grpc.health.v1.Health"} <= set(reflected.get_services())
    assert reflected.FindFileContainingSymbol("gistner.v1.Gistner").name == "gistner/v1/gistner.proto"


@pytest.mark.parametrize(
    ("choices", "loaded"),
    [
        ({"model": "fine"}, {"model": "zh-fine"}),
        ({"selector": "lead", "min_score": 0.8}, {"model": "zh-news", "selector": "lead"}),
        ({"model": "fine", "decoder": "greedy"}, {"model": "zh-fine", "decoder": "greedy"}),
    ],
)
def test_a_request_chooses_its_model_stages_and_threshold(client, choices, loaded):
    local = gistner.load(**loaded)
    remote = list(client.tag_many(DOCUMENTS[:80], **choices))
    assert_same_entities(remote, local.tag_many(DOCUMENTS[:80], min_score=choices.get("min_score", 0)))
    assert {result.fingerprint for result in remote} == {local.fingerprint}


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"model": "en-patent"}, "It has: zh-news, fine"),
        ({"model": str(gistner.find_model("zh-news"))}, "does not offer the model"),
        ({"model": "owner/model" * 9000}, "does not offer the model"),
        ({"selector": "first"}, "It has: windows, lead"),
        ({"decoder": "beam"}, "It has: viterbi, greedy"),
        ({"min_score": float("nan")}, "from 0 to 1"),
    ],
)
def test_a_request_reaches_only_what_is_served(client, channel, choices, message):
    with pytest.raises(InputError, match=message):
        client.tag("北京", **choices)
    with pytest.raises(InputError, match=message):
        list(client.tag_many(["北京"], **choices))
    requests = [pb.TagRequest(document={"title": "北京"}, options=options) for options in (choices, {})]
    refused, tagged = GistnerStub(channel).TagStream(iter(requests), timeout=60)
    assert message in refused.result.error
    assert tagged.result.entities


def test_a_message_past_the_limit_is_refused_for_good(channel):
    with pytest.raises(grpc.RpcError) as refused:
        GistnerStub(channel).Tag(pb.TagRequest(document={"body": "a" * 2**26}), timeout=60)
    assert isinstance(translate(refused.value, ""), InputError)


def test_metrics_count_documents_calls_and_stages(server, client):
    before = server.metric("gistner_documents_total", model="fine", outcome="tagged")
    list(client.tag_many(DOCUMENTS[:7], model="fine"))
    assert server.metric("gistner_documents_total", model="fine", outcome="tagged") == before + 7
    assert server.metric("gistner_call_seconds_count", method="TagBatch", code="OK")
    for stage in ("queue", "transfer", "select", "network", "decode"):
        assert server.metric("gistner_stage_seconds_sum", stage=stage) > 0
    assert server.metric("gistner_batch_documents_sum") >= 7
    assert (server.metric("gistner_workers"), server.metric("gistner_queued_bytes")) == (2, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-m", "zh-news", "-m", "zh-news"], "Two models are called 'zh-news'"),
        (["--allow-selector", "nonesuch"], "Unknown selector 'nonesuch'"),
        (["--workers", "3", "--max-workers", "2"], "less than --workers"),
        (["--ray-address", "ray://127.0.0.1:10001"], "the head's HOST:PORT"),
    ],
)
def test_wrong_settings_are_refused_before_ray_starts(arguments, message):
    assert message in cli("serve", *arguments).stderr


@pytest.mark.skipif(not (ROOT / "examples/node/node_modules").exists(), reason="needs npm install there")
def test_the_node_example_prints_what_the_docs_show(address):
    command = ["node", ROOT / "examples/node/tag.js", address, "🎉总理访问法国"]
    printed = subprocess.check_output(command, encoding="utf-8", timeout=60)
    assert f"```text\n{printed}```" in (ROOT / "docs/clients.md").read_text("utf-8")


def test_a_port_in_use_is_refused(address):
    done = cli("serve", "--port", address.split(":")[1])
    assert done.returncode == 1
    assert "choose another with --port" in done.stderr


def test_the_example_plugins_run_in_a_worker_and_sigterm_leaves_nothing():
    local = gistner.load("zh-news", selector="lead", decoder="places-only")
    with (
        serving("--selector", "lead", "--decoder", "places-only") as server,
        Client(server.address, retry_for=0) as client,
    ):
        process = server.process
        assert_same_entities(client.tag_many(DOCUMENTS[:5]), local.tag_many(DOCUMENTS[:5]))
        with pytest.raises(InputError, match="does not look Chinese"):
            client.tag("Mayor opens new bridge")
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        assert process.wait(60) == 0
        assert family
        assert not running(family)
        with pytest.raises(UnavailableError):
            client.tag("北京")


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
    with serving("--model", folder, *swap) as server, Client(server.address) as client:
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
