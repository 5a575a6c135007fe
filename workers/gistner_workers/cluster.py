"""The Ray that a command works in, its own or a cluster that it joins, and each worker's share of it."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import ray

from gistner import GistnerError, usable_cores
from gistner_workers.local_ray import local_ray, restrained

LOCAL = "local"
_CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Share:
    """What Ray reserves for a worker."""

    cpus: float
    gpus: float

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))

    def claim(self) -> None:
        """Keep this process to it. An actor calls it before it loads a model."""
        os.environ["RAYON_NUM_THREADS"] = str(self.threads)  # the tokenizers would take every core
        if not self.gpus:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""


@dataclass(frozen=True)
class Placement:
    address: str
    cores: int | None = None
    gpus: float = 0

    def connected(self) -> AbstractContextManager[None]:
        """Enter it from the main thread."""
        return local_ray(bool(self.gpus)) if self.address == LOCAL else _joined(self.address)

    def share(self, workers: int) -> Share:
        if self.address != LOCAL:
            return Share(self.cores or 1, self.gpus)  # a cluster may grow, so nothing is too much for it
        cores, gpus = self._cpus(), ray.cluster_resources().get("GPU", 0)
        share = Share(self.cores or cores // workers or 1000 * cores // workers / 1000, self.gpus)
        if share.cpus * workers > cores + 1e-6 or (share.gpus and int(1 / share.gpus) * gpus < workers):
            raise GistnerError(
                f"The workers need {share.cpus * workers:g} cores and {share.gpus * workers:g} GPUs in all, "
                f"and this machine has {cores} and {gpus:g}. Ask for fewer, or join a cluster."
            )
        return share

    def room(self) -> int:
        """How many workers fit now."""
        fitting = self._cpus() // (self.cores or 1)
        if self.gpus:
            fitting = min(fitting, int(1 / self.gpus) * int(ray.cluster_resources().get("GPU", 0)))
        return max(1, fitting)

    def _cpus(self) -> int:
        """Ray's count heeds a container's quota, and ours the cores that this process may use."""
        counted = int(ray.cluster_resources().get("CPU", 0))
        return min(counted, usable_cores()) if self.address == LOCAL else counted


@contextmanager
def _joined(address: str) -> Iterator[None]:
    if address == "auto":  # Ray would read this itself, and for "local" start a Ray that is not silent
        address = os.environ.get("RAY_ADDRESS") or address
    if address != "auto":
        _check_reachable(address)
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        with restrained():
            ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise GistnerError(
            f"Cannot join the Ray cluster at {address}. Run gistner on one of its nodes, with the same Ray, "
            f"Python and RAY_AUTH_ settings. Ray says: {error}"
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray would go on trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or parts.path:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise GistnerError(
            f"--ray-address is local, auto, or the head's HOST:PORT (often port 6379), not {address}."
        ) from None
    except OSError as error:
        raise GistnerError(f"No Ray cluster answers at {address}: {error}.") from None
