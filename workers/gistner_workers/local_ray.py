"""The one place that starts Ray: private, on loopback, and silent towards the outside."""

import logging
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest import mock

import psutil

_OBJECT_STORE_BYTES = 512 * 2**20


@contextmanager
def local_ray(gpus: bool = False) -> Iterator[None]:
    """Run a Ray of our own, and end every process of it afterwards. Call it from the main thread."""
    with quiet_nodes() as (scratch, node_options):
        import ray

        ray.init(
            address="local",
            num_gpus=None if gpus else 0,
            logging_level=logging.ERROR,
            log_to_driver=False,
            _temp_dir=scratch,
            **node_options,
        )
        yield


@contextmanager
def quiet_nodes() -> Iterator[tuple[str, dict[str, Any]]]:
    """A folder and options for the Ray nodes that are started inside. They all end with it."""
    os.environ.update(
        RAY_USAGE_STATS_ENABLED="0",
        # Single-machine mode. Otherwise a node takes its address from the route to a public one.
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        # Anyone who can reach Ray's ports can run code, and other users of the machine can reach loopback.
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        # Nothing reads these here, and every call would pay for them.
        RAY_event_stats="0",
        RAY_enable_metrics_collection="0",
    )
    import ray
    from ray._private import node, ray_constants

    options = {
        "resources": {"TPU": 0},  # detecting one also asks a metadata address
        "object_store_memory": _OBJECT_STORE_BYTES,
        "include_dashboard": False,
    }
    others = set(psutil.Process().children(recursive=True))
    with (
        # Not TMPDIR: Ray's socket paths must stay short.
        tempfile.TemporaryDirectory(
            prefix="gistner-", dir=os.environ.get("RAY_TMPDIR", "/tmp"), ignore_cleanup_errors=True
        ) as scratch,
        # The API server asks cloud metadata addresses even with statistics and the dashboard off, and
        # no setting keeps it from starting. If Ray renames the method, this fails rather than leaks.
        mock.patch.object(node.Node, "start_api_server"),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),  # in case Ray was imported earlier
        restrained(),
    ):
        try:
            yield scratch, options
        finally:
            # Listed first: once their parent has gone, workers are no longer our descendants.
            started = set(psutil.Process().children(recursive=True)) - others
            try:
                ray.shutdown()
            finally:
                for process in started:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                psutil.wait_procs(started, timeout=3)


@contextmanager
def restrained() -> Iterator[None]:
    """Leave this process's signals and output to us, while Ray connects."""
    from ray._private import utils, worker

    with (
        # Its handler raises SystemExit wherever the start-up is, and there it can be swallowed.
        mock.patch.object(utils, "set_sigterm_handler"),
        # It would print a dead worker's last words, which can quote a document.
        mock.patch.object(worker, "listen_error_messages"),
    ):
        yield
