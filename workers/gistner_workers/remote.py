"""The front's handle on one worker: its calls, their time limits, and its loss."""

import asyncio
import time
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from gistner import GistnerError
from gistner_workers.cluster import Share
from gistner_workers.worker import Worker

FULL = 2
"""A worker with this many batches is sent nothing more."""
_PING_SECONDS = 1.0

# Ray's own retries would give a bad document to one worker after another, so the front does them.
_ACTOR: Any = ray.remote(max_restarts=0, max_task_retries=0)(Worker)


class WorkerLost(Exception):
    """`how` is "crashed" or "hung" for the call that the worker was running, and None for those behind it."""

    def __init__(self, how: str | None) -> None:
        self.how = how


class Remote:
    def __init__(self, share: Share) -> None:
        self.started_at = self.ended_at = time.monotonic()
        self.place = ""
        """Empty until Ray has found room for it."""
        self.batches = 0
        self.loss: str | None = None
        self._turn = asyncio.Lock()
        self._ended = asyncio.Event()
        options = _ACTOR.options(
            num_cpus=share.cpus, num_gpus=share.gpus, scheduling_strategy="SPREAD", enable_task_events=False
        )
        self._actor = options.remote(share)

    async def start(self) -> None:
        try:
            self.place = await self._actor.place.remote()
        except RayError as error:
            # It has seen no document yet, so Ray's words are safe to show.
            raise GistnerError(f"A worker could not start: {str(error).strip().splitlines()[-1]}") from None

    def call(self, method: str, *arguments: object, timeout: float) -> asyncio.Task[Any]:
        """Sent at once, and run in order. The time counts from the end of the call before."""
        reference = getattr(self._actor, method).remote(*arguments)
        return asyncio.create_task(self._answer(method, reference, timeout))

    async def _answer(self, method: str, reference: Any, timeout: float) -> Any:
        async with self._turn:
            if self._ended.is_set():
                raise WorkerLost(None)
            try:
                async with asyncio.timeout(timeout):
                    return await reference
            except TimeoutError:
                self.loss = "hung"
            except RayError as error:
                if isinstance(error, RayTaskError) and method != "tag":
                    raise GistnerError(str(error.cause)) from None
                self.loss = "crashed"  # Ray's message can quote a document, so it goes no further
            self.end()
            raise WorkerLost(self.loss)

    async def until_lost(self, timeout: float) -> None:
        """An idle worker is asked now and then whether it is alive."""
        while not self._ended.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _PING_SECONDS)
            if not self._turn.locked():
                with suppress(WorkerLost):
                    await self.call("place", timeout=timeout)

    @property
    def alive(self) -> bool:
        return not self._ended.is_set()

    def end(self) -> None:
        if self.alive:
            self._ended.set()
            self.ended_at = time.monotonic()
            ray.kill(self._actor)
