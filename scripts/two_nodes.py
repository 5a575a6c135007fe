"""A real Ray cluster of two nodes on loopback, for tests and benchmarks. It runs until its input closes.

It prints one line of JSON: the address, the environment that joins it, and each node's raylet process.
"""

import argparse
import json
import os
import signal
import sys
from unittest import mock

from gistner_workers.local_ray import quiet_nodes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpus", type=int, default=2, help="Logical CPUs a node.")
    parser.add_argument("--gpus", type=int, default=0, help="Logical GPUs of the second node.")
    parser.add_argument("--head-path", default="", help="A folder of packages that only the head has.")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with quiet_nodes() as (scratch, options):
        from ray.cluster_utils import Cluster

        os.environ.update(HOME=scratch, RAY_TMPDIR=scratch)  # Cluster leaves files in both
        cluster = Cluster()
        options["num_cpus"] = arguments.cpus
        with mock.patch.dict(os.environ, PYTHONPATH=arguments.head_path):
            head = cluster.add_node(temp_dir=f"{scratch}/ray", **options)
        second = cluster.add_node(num_gpus=arguments.gpus, **options)
        described = {
            "address": cluster.address,
            "env": {name: value for name, value in os.environ.items() if name.startswith("RAY_")},
            "nodes": [node.node_id for node in (head, second)],
            "raylets": [node.all_processes["raylet"][0].process.pid for node in (head, second)],
        }
        print(json.dumps(described), flush=True)
        sys.stdin.read()


if __name__ == "__main__":
    main()
