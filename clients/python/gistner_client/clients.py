from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, Self

import grpc

from gistner_client.errors import translated
from gistner_client.messages import Batch, DocumentLike, from_message, to_message
from gistner_client.types import Result
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub

DEFAULT_ADDRESS = "127.0.0.1:50051"
DEFAULT_TIMEOUT = 300.0
_CALLS_IN_FLIGHT = 2  # the server works on one batch while the caller reads the last one's results


def _channel_options(address: str) -> list[tuple[str, int]]:
    # gRPC would send even loopback traffic, and so the documents, to a proxy named in the environment.
    is_local = address.startswith(("127.", "localhost:", "[::1]"))
    return [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", int(not is_local))]


def _request(title: str, body: str | None) -> pb.TagRequest:
    return pb.TagRequest(document=to_message({"title": title, "body": body}))


class Client:
    """`timeout` is each call's deadline, in seconds. Threads may share a client."""

    def __init__(self, address: str = DEFAULT_ADDRESS, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.address, self.timeout = address, timeout
        self._channel = grpc.insecure_channel(address, _channel_options(address))
        self._stub = GistnerStub(self._channel)

    def tag(self, title: str, body: str | None = "") -> Result:
        with translated(self.address):
            return from_message(self._stub.Tag(_request(title, body), timeout=self.timeout).result)

    def tag_many(self, documents: Iterable[DocumentLike]) -> Iterator[Result]:
        """Stream one result a document, in order. A bad document's result has `error` set."""
        calls: deque[tuple[Batch, Any]] = deque()

        def finish(keep: int) -> Iterator[Result]:
            while len(calls) > keep:
                batch, call = calls.popleft()
                with translated(self.address):
                    response = call.result()
                yield from batch.results(response)

        for batch in _batches(documents):
            calls.append((batch, self._stub.TagBatch.future(batch.request, timeout=self.timeout)))
            yield from finish(keep=_CALLS_IN_FLIGHT - 1)
        yield from finish(keep=0)

    def info(self) -> pb.InfoResponse:
        with translated(self.address):
            response: pb.InfoResponse = self._stub.Info(pb.InfoRequest(), timeout=self.timeout)
        return response

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient:
    """The same calls as Client's, for asyncio. Create it inside the event loop that uses it."""

    def __init__(self, address: str = DEFAULT_ADDRESS, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.address, self.timeout = address, timeout
        self._channel = grpc.aio.insecure_channel(address, _channel_options(address))
        self._stub = GistnerStub(self._channel)

    async def tag(self, title: str, body: str | None = "") -> Result:
        with translated(self.address):
            return from_message((await self._stub.Tag(_request(title, body), timeout=self.timeout)).result)

    async def tag_many(
        self, documents: Iterable[DocumentLike] | AsyncIterable[DocumentLike]
    ) -> AsyncIterator[Result]:
        calls: deque[tuple[Batch, Any]] = deque()

        async def finish(keep: int) -> list[Result]:
            results = []
            while len(calls) > keep:
                batch, call = calls.popleft()
                with translated(self.address):
                    results += batch.results(await call)
            return results

        async for batch in _async_batches(documents):
            calls.append((batch, self._stub.TagBatch(batch.request, timeout=self.timeout)))
            for result in await finish(keep=_CALLS_IN_FLIGHT - 1):
                yield result
        for result in await finish(keep=0):
            yield result

    async def info(self) -> pb.InfoResponse:
        with translated(self.address):
            response: pb.InfoResponse = await self._stub.Info(pb.InfoRequest(), timeout=self.timeout)
        return response

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def _batches(documents: Iterable[DocumentLike]) -> Iterator[Batch]:
    batch = Batch()
    for document in documents:
        batch.add(document)
        if batch.full:
            yield batch
            batch = Batch()
    if batch.refusals:
        yield batch


async def _async_batches(
    documents: Iterable[DocumentLike] | AsyncIterable[DocumentLike],
) -> AsyncIterator[Batch]:
    if not isinstance(documents, AsyncIterable):
        for batch in _batches(documents):
            yield batch
        return
    batch = Batch()
    async for document in documents:
        batch.add(document)
        if batch.full:
            yield batch
            batch = Batch()
    if batch.refusals:
        yield batch
