"""Traces every socket call of a whole server's life, in a network namespace that has only loopback."""

import ipaddress
import os
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "isolated"]
LIFE = """
import time
from gistner_client import Client
from support import serving

with serving("--workers", "2") as (process, address), Client(address) as client:
    assert client.tag("总理访问法国").entities
    time.sleep(10)  # reports are sent in the background
"""


def can_trace():
    tools = all(map(shutil.which, ("strace", "unshare", "ip")))
    return tools and subprocess.run([*ISOLATED, "true"], check=False).returncode == 0


@pytest.mark.skipif(
    not os.environ.get("CI") and not can_trace(), reason="needs strace and network namespaces"
)
def test_the_server_contacts_and_listens_on_loopback_only(tmp_path):
    # None of the caller's settings may be what keeps Ray or ONNX Runtime quiet.
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "PYTHONPATH": str(ROOT / "tests")}
    calls = "trace=connect,bind,sendto,sendmsg,sendmmsg,execve"
    strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-s", "200", "-e", calls, "-o", tmp_path / "trace"]
    subprocess.run([*ISOLATED, *strace, sys.executable, "-c", LIFE], env=env, check=True, timeout=300)

    trace = (tmp_path / "trace").read_text(errors="replace")
    assert "raylet" in trace, "the trace did not follow Ray's processes"
    assert "dashboard/dashboard.py" not in trace
    assert "htons(53)" not in trace, "a name was looked up"
    hosts = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', trace))
    assert hosts
    assert not [host for host in hosts if not ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback]
