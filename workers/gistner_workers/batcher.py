"""Gathers callers' items into batches. It knows neither gRPC nor Ray."""

import asyncio
from collections.abc import Awaitable, Callable

RunBatch = Callable[[list[bytes]], Awaitable[list[bytes]]]


class Batcher:
    """There is no fixed wait: a free consumer takes whatever has queued up while it was busy."""

    def __init__(self, max_items: int = 64, max_bytes: int = 2**17) -> None:
        self._max_items, self._max_bytes = max_items, max_bytes
        self._queue: asyncio.Queue[tuple[bytes, asyncio.Future[bytes]]] = asyncio.Queue()

    def submit(self, item: bytes) -> asyncio.Future[bytes]:
        """Cancel the future to drop the item, if it has not been taken yet."""
        future: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
        self._queue.put_nowait((item, future))
        return future

    async def consume(self, run: RunBatch) -> None:
        """Feed batches to `run` until cancelled."""
        while True:
            batch = await self._take()
            try:
                results = await run([item for item, _ in batch])
            except Exception as error:
                for _, future in batch:
                    if not future.done():
                        future.set_exception(error)
                        future.exception()  # its caller may stop at an earlier failure; do not log this one
            else:
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)

    async def _take(self) -> list[tuple[bytes, asyncio.Future[bytes]]]:
        batch: list[tuple[bytes, asyncio.Future[bytes]]] = []
        size = 0
        while not batch or (
            not self._queue.empty() and len(batch) < self._max_items and size < self._max_bytes
        ):
            item, future = await self._queue.get()
            if not future.done():
                batch.append((item, future))
                size += len(item)
        return batch
