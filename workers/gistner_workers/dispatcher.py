"""Hands batches to free workers, and repeats the work of those that are lost."""

import asyncio
import math
import pickle
import time
from collections import deque
from dataclasses import dataclass
from functools import partial
from typing import Any

from gistner import PluginError
from gistner_workers import metrics
from gistner_workers.batcher import BATCH_COST, Batcher, Job
from gistner_workers.messages import refusal
from gistner_workers.pool import Pool
from gistner_workers.remote import FULL, Remote, WorkerLost
from gistner_workers.v1 import gistner_pb2 as pb

_TICK_SECONDS = 0.2
_REPLACEMENT_SECONDS = 10
_CRASHES_ALONE = 2  # one could be chance: a worker is also lost with its node, or killed from outside


class NoWorkers(Exception):
    pass


@dataclass
class Suspect:
    """A job that was running when its worker was lost."""

    job: Job
    since: float
    crashes_alone: int = 0


class Dispatcher:
    """A lost batch is split down to single documents at once, as each halving would cost another worker."""

    def __init__(self, pool: Pool) -> None:
        self.batch_seconds = 0.0
        self._pool = pool
        self._queue = Batcher()
        self._suspects: deque[Suspect] = deque()
        self._due = False
        pool.on_change.append(self._wake)
        metrics.QUEUED_DOCUMENTS.set_function(lambda: len(self._queue) + len(self._suspects))

    def submit(self, job: Job) -> asyncio.Future[bytes]:
        """The future gives a serialised Result."""
        self._queue.put(job)
        self._wake()
        return job.future

    async def supervise(self) -> None:
        staffed_at = time.monotonic()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._queue.drop_cancelled()
            self._pool.resize(backlog=bool(self._queue))
            self._wake()
            if self._pool.ready:
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > max(self._pool.sizing.timeout, _REPLACEMENT_SECONDS):
                for job in (*self._queue.take(math.inf), *(suspect.job for suspect in self._suspects)):
                    if not job.future.done():
                        job.future.set_exception(NoWorkers())
                        job.future.exception()  # its caller may stop at an earlier one; do not log this
                self._suspects.clear()

    def _wake(self) -> None:
        """There is no fixed wait, but what arrives in one turn of the event loop goes together."""
        if not self._due:
            self._due = True
            asyncio.get_running_loop().call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._due = False
        workers = [worker for worker in self._pool.ready if worker.alive]
        for worker in workers:
            if not worker.batches:
                if suspect := self._suspect_for(worker):
                    self._send(worker, [suspect.job], suspect)
                elif batch := self._queue.take():
                    self._send(worker, batch)
        for worker in workers:
            # A full batch may travel while the worker computes another.
            if worker.batches == 1 and self._queue.cost >= BATCH_COST and not self._suspects:
                self._send(worker, self._queue.take())

    def _suspect_for(self, worker: Remote) -> Suspect | None:
        """Suspects go to the lost worker's replacement, so that a bad one cannot end the other workers."""
        while self._suspects and self._suspects[0].job.future.done():
            self._suspects.popleft()
        if self._suspects:
            since = self._suspects[0].since
            none_comes = time.monotonic() - since > _REPLACEMENT_SECONDS and not self._pool.is_warming
            if worker.started_at >= since or none_comes:
                return self._suspects.popleft()
        return None

    def _send(self, worker: Remote, batch: list[Job], alone: Suspect | None = None) -> None:
        if not batch:
            return
        now = time.monotonic()
        metrics.BATCH_DOCUMENTS.observe(len(batch))
        metrics.STAGE_SECONDS.labels("queue").observe(now - min(job.queued_at for job in batch))
        timeout = self._pool.sizing.timeout * max(1, sum(job.cost for job in batch) / BATCH_COST)
        worker.batches += FULL if alone else 1  # nothing is sent behind a suspect
        call = worker.call(
            "tag", pickle.dumps([(job.settings, job.document) for job in batch]), timeout=timeout
        )
        call.add_done_callback(partial(self._finish, worker, batch, alone, now))

    def _finish(
        self, worker: Remote, batch: list[Job], alone: Suspect | None, sent_at: float, call: asyncio.Task[Any]
    ) -> None:
        worker.batches -= FULL if alone else 1
        if call.cancelled():
            return
        try:
            results, seconds = pickle.loads(call.result())
        except WorkerLost as lost:
            self._repeat(batch, alone, lost.how, worker.ended_at)
        else:
            self.batch_seconds = time.monotonic() - sent_at
            for stage, value in (*seconds.items(), ("transfer", self.batch_seconds - sum(seconds.values()))):
                metrics.STAGE_SECONDS.labels(stage).observe(value)
            for job, result in zip(batch, results, strict=True):
                if not job.future.done():
                    job.future.set_result(result)
        self._wake()

    def _repeat(self, batch: list[Job], alone: Suspect | None, how: str | None, since: float) -> None:
        if alone is None and how is None:
            self._queue.put_back(batch)
        elif alone is None:
            self._suspects.extend(Suspect(job, since) for job in batch)
        elif (crashes := alone.crashes_alone + bool(how)) < _CRASHES_ALONE and how != "hung":
            self._suspects.append(Suspect(alone.job, since, crashes))
        elif not alone.job.future.done():
            error = PluginError(
                f"A worker {how} on this document, also when it had no other. A plugin is the likely cause."
            )
            result = refusal(pb.Document.FromString(alone.job.document), error)
            alone.job.future.set_result(result.SerializeToString())
            return
        metrics.RETRIES.inc(len(batch))
