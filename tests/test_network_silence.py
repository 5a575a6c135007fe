"""Traces every socket call of servers and a bulk job, in a network namespace that has only loopback."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT

pytestmark = pytest.mark.ray

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "isolated"]
LIFE = """
from gistner_client import Client
from servers import serving, two_nodes
from support import ARTICLES, cli

with serving("--workers", "2") as server, Client(server.address) as client:
    assert client.tag("总理访问法国").entities
    # Reports are sent in the background, so the server lives on through all this.
    assert cli("tag", ARTICLES, "--ray-address", "local", "--workers", "1", "-o", "parts").returncode == 0
    with two_nodes() as cluster, serving(*cluster.arguments, env=cluster.env):
        pass
"""


def can_trace():
    tools = all(map(shutil.which, ("strace", "unshare", "ip")))
    return tools and subprocess.run([*ISOLATED, "true"], check=False).returncode == 0


@pytest.mark.skipif(
    not os.environ.get("CI") and not can_trace(), reason="needs strace and network namespaces"
)
def test_servers_and_bulk_jobs_contact_and_listen_on_loopback_only(tmp_path):
    # None of the caller's settings may be what keeps Ray or ONNX Runtime quiet.
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PYTHONPATH": str(ROOT / "tests")}
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg,execve"
    strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-s", "200", "-e", calls, "-o", tmp_path / "trace"]
    subprocess.run(
        [*ISOLATED, *strace, sys.executable, "-c", LIFE], env=env, cwd=tmp_path, check=True, timeout=300
    )

    trace = (tmp_path / "trace").read_text(errors="replace")
    assert "raylet" in trace, "the trace did not follow Ray's processes"
    assert "dashboard/dashboard.py" not in trace
    assert "htons(53)" not in trace, "a name was looked up"
    hosts = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace))
    assert hosts
    assert not [host for host in hosts if not ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback]
