"""Keeps the workers: starts them, replaces the lost, adds and retires them, and changes their models."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from gistner import GistnerError
from gistner_workers import metrics
from gistner_workers.catalogue import Release
from gistner_workers.cluster import Share
from gistner_workers.remote import FULL, Remote, WorkerLost
from gistner_workers.v1 import gistner_pb2 as pb

_LOAD_SECONDS = 600
_PLACING_SECONDS = 15  # after which a server begins with the workers that the cluster has room for
_LONGEST_PAUSE = 30
_BACKLOG_SECONDS = 2

log = logging.getLogger("gistner")


@dataclass(frozen=True)
class Sizing:
    fewest: int
    most: int
    idle_seconds: float
    """How long the queue stays empty before a worker is retired."""
    timeout: float
    """How long a worker may take over a batch."""


class Pool:
    def __init__(self, release: Release, sizing: Sizing, share: Share) -> None:
        self.sizing = sizing
        self._share = share
        self.ready: list[Remote] = []
        self.info: pb.InfoResponse | None = None
        """Set once the pool has started."""
        self.on_change: list[Callable[[], None]] = []
        self._release = release
        self._keepers: dict[asyncio.Task[None], Remote] = {}
        self._answer = b""
        self._backlog_at = self._clear_at = time.monotonic()

    @property
    def is_warming(self) -> bool:
        return any(w.place and w.alive and w not in self.ready for w in self._keepers.values())

    async def start(self) -> None:
        """Returns when the workers are warm. One that fails before then stops the server."""
        for _ in range(self.sizing.fewest):
            self._add()
        patient_until = time.monotonic() + _PLACING_SECONDS
        needed, warned = self.sizing.fewest, False
        while len(self.ready) < max(1, needed):
            for failed in (await asyncio.wait(self._keepers, timeout=0.02))[0]:
                failed.result()
            if time.monotonic() > patient_until:
                needed = sum(bool(worker.place) for worker in self._keepers.values())
                if needed < self.sizing.fewest and not warned:
                    warned = True
                    log.warning(
                        "waiting for Ray to place %d more workers, each with %g CPUs and %g GPUs",
                        *(self.sizing.fewest - needed, self._share.cpus, self._share.gpus),
                    )
        self.info = pb.InfoResponse.FromString(self._answer)
        self._changed()

    async def reload(self, release: Release) -> None:
        """Every worker loads the release, one at a time, before any uses it. If one cannot, none does."""
        try:
            loaded = [await self._load_aside(worker, release) for worker in list(self.ready)]
            if not any(loaded):
                raise GistnerError("No worker is ready.")
            self._release = release
        finally:
            await asyncio.gather(*map(self._switch, self.ready))
            self.info = pb.InfoResponse.FromString(self._answer)

    def resize(self, backlog: bool) -> None:
        """Call it often. It makes one change at a time, and waits to see its effect."""
        now = time.monotonic()
        settling = len(self.ready) < len(self._keepers)
        if backlog:
            self._backlog_at = now
        if not backlog or settling:
            self._clear_at = now
        if now - self._clear_at > _BACKLOG_SECONDS and len(self._keepers) < self.sizing.most:
            log.info("adding a worker, for the queue")
            self._add()
        elif now - self._backlog_at > self.sizing.idle_seconds and len(self._keepers) > self.sizing.fewest:
            idle = [keeper for keeper, worker in self._keepers.items() if not worker.batches]
            if idle:
                log.info("retiring a worker")
                self._backlog_at = now
                self._retire(min(reversed(idle), key=lambda keeper: self._keepers[keeper] in self.ready))

    def stop(self) -> None:
        for keeper in list(self._keepers):
            self._retire(keeper)

    def _add(self) -> None:
        worker = Remote(self._share)
        self._keepers[asyncio.create_task(self._keep(worker))] = worker

    def _retire(self, keeper: asyncio.Task[None]) -> None:
        keeper.cancel()
        self._remove(self._keepers.pop(keeper))

    def _remove(self, worker: Remote) -> None:
        worker.end()
        if worker in self.ready:
            self.ready.remove(worker)
            self._changed()

    async def _keep(self, worker: Remote) -> None:
        keeper, pause = asyncio.current_task(), 1
        assert keeper
        while True:
            try:
                await self._warm(worker)
            except GistnerError as error:
                if self.info is None:
                    raise
                log.error("%s Trying again in %d s.", error, pause)
                worker.end()
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE)
            else:
                pause = 1
                await worker.until_lost(self.sizing.timeout)
                self._remove(worker)
                log.warning("worker %s: %s", worker.loss or "ended", worker.place)
            metrics.RESTARTS.labels(worker.loss or "failed to load").inc()
            worker = self._keepers[keeper] = Remote(self._share)

    async def _warm(self, worker: Remote) -> None:
        await worker.start()
        loaded = None
        while loaded is not self._release:  # a reload may end meanwhile
            loaded = self._release
            answer = await _load(worker, "use", loaded)
        self._answer = answer
        self.ready.append(worker)
        log.info("worker ready: %s", worker.place)
        self._changed()

    async def _load_aside(self, worker: Remote, release: Release) -> bool:
        """False for a worker that was lost before it began, which is no fault of the release."""
        worker.batches += FULL  # so that the other workers get the calls meanwhile
        try:
            await worker.call("place", timeout=self.sizing.timeout)
            await _load(worker, "load", release)
        except WorkerLost:
            return False
        else:
            return True
        finally:
            worker.batches -= FULL
            self._changed()

    async def _switch(self, worker: Remote) -> None:
        try:
            self._answer = await _load(worker, "use", self._release)
        except GistnerError as error:
            log.error("%s", error)
            worker.end()

    def _changed(self) -> None:
        metrics.WORKERS.set(len(self.ready))
        for listener in self.on_change:
            listener()


async def _load(worker: Remote, method: str, release: Release) -> bytes:
    try:
        answer: bytes = await worker.call(method, release, timeout=_LOAD_SECONDS)
    except (GistnerError, WorkerLost) as error:
        cause = error if isinstance(error, GistnerError) else f"it {worker.loss or 'ended'}."
        raise GistnerError(f"A worker ({worker.place}) could not load the models: {cause}") from None
    return answer
