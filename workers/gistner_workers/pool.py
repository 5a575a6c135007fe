"""The Ray workers, all fed from one queue."""

import asyncio
from functools import partial
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from gistner import GistnerError, usable_cores
from gistner_workers.batcher import Batcher
from gistner_workers.v1 import gistner_pb2 as pb
from gistner_workers.worker import Worker

_BATCHES_IN_FLIGHT = 2  # a worker's next batch travels while it computes one


class WorkerLost(Exception):
    """The worker died with the document in hand. Ray starts another."""


class Pool:
    def __init__(self, load_arguments: dict[str, Any], size: int) -> None:
        self.size = size
        self.model: pb.ModelInfo | None = None
        """Set once every worker is warm."""
        actor: Any = ray.remote(num_cpus=1, max_restarts=-1)(Worker)
        threads = max(1, usable_cores() // size)
        self._actors = [actor.remote(load_arguments | {"threads": threads}) for _ in range(size)]
        self._batcher = Batcher()
        self._consumers: list[asyncio.Task[None]] = []

    async def warm(self) -> None:
        try:
            infos = await asyncio.gather(*(actor.warm.remote() for actor in self._actors))
        except RayError as error:
            cause = error.cause if isinstance(error, RayTaskError) else error
            raise GistnerError(f"A worker could not load the model: {cause}") from None
        self._consumers = [
            asyncio.create_task(self._batcher.consume(partial(_tag, actor)))
            for actor in self._actors * _BATCHES_IN_FLIGHT
        ]
        self.model = pb.ModelInfo.FromString(infos[0])

    def submit(self, request: pb.TagRequest) -> asyncio.Future[bytes]:
        """The future gives a serialised Result."""
        return self._batcher.submit(request.SerializeToString())


async def _tag(actor: Any, requests: list[bytes]) -> list[bytes]:
    try:
        results: list[bytes] = await actor.tag.remote(requests)
    except RayError as error:
        raise WorkerLost(f"The worker failed ({type(error).__name__}). Try again.") from error
    return results
