"""One call, tried again while the server is away or busy. Tagging changes nothing, so that is safe."""

import asyncio
import random
import time
from functools import partial
from types import SimpleNamespace
from typing import Any

import grpc

from gistner_client.connection import Connection
from gistner_client.errors import OverloadedError, UnavailableError, translate

_FIRST_PAUSE = 0.05
_LONGEST_PAUSE = 2.0


class Call:
    """It is sent at once. `method` is a stub's, and returns a future or an awaitable."""

    def __init__(self, method: Any, request: Any, connection: Connection) -> None:
        self._method, self._request, self._connection = method, request, connection
        self._pause = _FIRST_PAUSE
        self._deadline = time.monotonic() + connection.timeout
        self._failed_at: float | None = None
        self._send(connection.timeout)

    def result(self) -> Any:
        while True:
            try:
                return self._pending.result()
            except grpc.RpcError as error:
                time.sleep(self._pause_after(error))
            self._send(self._deadline - time.monotonic())

    async def awaited(self) -> Any:
        while True:
            try:
                return await self._pending
            except grpc.RpcError as error:
                await asyncio.sleep(self._pause_after(error))
            self._send(self._deadline - time.monotonic())

    def cancel(self) -> None:
        self._pending.cancel()

    def _send(self, timeout: float) -> None:
        self._pending = self._method(self._request, timeout=timeout, metadata=self._connection.metadata)

    def _pause_after(self, failure: grpc.RpcError) -> float:
        """Raises where trying again cannot help, or would come too late."""
        error, now = translate(failure, self._connection.address), time.monotonic()
        self._failed_at = self._failed_at or now
        asked = error.retry_after if isinstance(error, OverloadedError) else 0
        pause = max(asked, self._pause) * random.uniform(1, 1.5)  # so that callers do not return together
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        too_late = now + pause >= min(self._deadline, self._failed_at + self._connection.retry_for)
        if too_late or not isinstance(error, UnavailableError | OverloadedError):
            raise error from None
        return pause


def blocking(method: Any) -> Any:
    """In place of `method.future`, which starts a thread: the call is made when its result is asked for."""
    return lambda request, **settings: SimpleNamespace(result=partial(method, request, **settings))
