"""Servers and a bulk job on a real Ray cluster of two nodes. Only the head has the obedient plugin."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import gistner
from gistner_client import Client
from servers import OBEDIENT_PLUGIN, kill_with_descendants, serving, two_nodes, wait_until
from support import ARTICLES, assert_same_entities, awkward_documents, cli, install_plugin, records

pytestmark = pytest.mark.ray


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster")


@pytest.fixture(scope="module")
def cluster(home):
    env = install_plugin(home, "obedient", OBEDIENT_PLUGIN)
    with two_nodes("--cpus", 3, "--gpus", 1, "--head-path", home) as cluster:
        cluster.env |= env
        cluster.head, cluster.second = (node[:8] for node in cluster.nodes)
        yield cluster


def test_a_node_without_the_plugin_is_named(cluster):
    on_the_second = ("--gpus-per-worker", "1")
    done = cli(
        "serve", "--port", 0, "--selector", "obedient", *on_the_second, *cluster.arguments, env=cluster.env
    )
    assert done.returncode == 1
    assert re.search(f"on node {cluster.second}.*could not load.*Unknown selector 'obedient'", done.stderr)


def test_workers_share_a_gpu_and_come_and_go_with_the_queue(cluster):
    arguments = ("--gpus-per-worker", "0.5", "--max-workers", "2", "--idle-seconds", "1")
    with serving(*arguments, *cluster.arguments, env=cluster.env) as server, Client(server.address) as client:
        assert client.info().workers == 1
        load = (("总理访问法国" * 20, "") for _ in iter(lambda: len(server.workers()), 2))
        assert all(result.entities for result in client.tag_many(load))
        places = [line for line in server.log if line.startswith("worker ready")]
        assert [cluster.second in place and "GPUs 0" in place for place in places] == [True, True]
        wait_until(lambda: len(server.workers()) == 1)
        assert client.tag("总理访问法国").entities


def test_a_bulk_job_runs_on_the_cluster(cluster, tmp_path):
    done = cli("tag", ARTICLES, "-o", tmp_path, "--gpus-per-worker", "1", *cluster.arguments, env=cluster.env)
    assert done.returncode == 0, done.stderr
    (part,) = tmp_path.glob("*.jsonl")
    assert records(part.read_text("utf-8")) == records(cli("tag", ARTICLES).stdout)


def test_two_fronts_need_no_shared_disk_and_outlive_a_node(cluster, tmp_path, zh_news):
    shutil.copytree(gistner.find_model("zh-news"), tmp_path / "model")
    documents = awkward_documents(2000)
    with (
        serving(
            "--model", tmp_path / "model", "--workers", "2", *cluster.arguments, env=cluster.env
        ) as spread,
        serving("--model", "zh-news", *cluster.arguments, env=cluster.env) as other,
        Client(spread.address, retry_for=0) as client,
        Client(f"ipv4:{spread.address},{other.address}") as balanced,
        ThreadPoolExecutor() as threads,
    ):
        shutil.rmtree(tmp_path / "model")
        assert {place.split()[2] for place in spread.workers().values()} == {cluster.head, cluster.second}
        wait_until(lambda: {balanced.info().models[0].name for _ in range(4)} == {"model", "zh-news"})
        results = client.tag_many(documents)
        first = next(results)
        kill_with_descendants(cluster.raylets[1])
        through_both = threads.submit(list, balanced.tag_many(documents))
        for answers in ([first, *results], through_both.result()):
            assert [result.id for result in answers] == [document["id"] for document in documents]
            assert_same_entities(answers, zh_news.tag_many(documents))
        wait_until(lambda: [place.split()[2] for place in spread.workers().values()] == [cluster.head] * 2)
