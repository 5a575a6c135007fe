"""Flow control for one stream."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator

_DOCUMENTS = 512
_BYTES = 4 * 2**20


class Window:
    """The requests that are read and not yet answered, in order. A caller who reads nothing fills it."""

    def __init__(self) -> None:
        self._pending: deque[tuple[asyncio.Future[bytes], str, int]] = deque()
        self._bytes = 0
        self._ended = False
        self._grown, self._shrunk = asyncio.Event(), asyncio.Event()

    async def room(self) -> None:
        while len(self._pending) >= _DOCUMENTS or self._bytes >= _BYTES:
            self._shrunk.clear()
            await self._shrunk.wait()

    def add(self, future: asyncio.Future[bytes], model: str, size: int) -> None:
        self._pending.append((future, model, size))
        self._bytes += size
        self._grown.set()

    def end(self) -> None:
        self._ended = True
        self._grown.set()

    def cancel(self) -> None:
        for future, _, _ in self._pending:
            future.cancel()

    async def __aiter__(self) -> AsyncIterator[tuple[bytes, str]]:
        """Each answer, with its model's name."""
        while self._pending or not self._ended:
            if not self._pending:
                self._grown.clear()
                await self._grown.wait()
                continue
            future, model, size = self._pending[0]
            yield await future, model
            self._pending.popleft()
            self._bytes -= size
            self._shrunk.set()
