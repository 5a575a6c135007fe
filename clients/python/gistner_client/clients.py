from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Self, Unpack

import grpc

from gistner_client.calls import Call, blocking
from gistner_client.connection import Connection
from gistner_client.messages import Batch, Choices, DocumentLike, from_message, single_request
from gistner_client.types import Result
from gistner_client.v1 import gistner_pb2 as pb
from gistner_client.v1.gistner_pb2_grpc import GistnerStub

_CALLS_IN_FLIGHT = 3  # the server works on some batches while the caller reads another's results


class Client(Connection):
    """Threads may share a client."""

    def _open(self, credentials: grpc.ChannelCredentials | None) -> None:
        self._channel = self._channel_of(grpc, credentials)
        self._stub = GistnerStub(self._channel)

    def tag(self, title: str | None = None, body: str | None = "", **choices: Unpack[Choices]) -> Result:
        request = single_request(title, body, choices)
        return from_message(Call(blocking(self._stub.Tag), request, self).result().result)

    def tag_many(self, documents: Iterable[DocumentLike], **choices: Unpack[Choices]) -> Iterator[Result]:
        """Stream one result a document, in order. A bad document's result has `error` set."""
        calls: deque[tuple[Batch, Call]] = deque()

        def finish(keep: int) -> Iterator[Result]:
            while len(calls) > keep:
                batch, call = calls.popleft()
                yield from batch.results(call.result())

        try:
            for batch in _batches(documents, choices):
                calls.append((batch, Call(self._stub.TagBatch.future, batch.request, self)))
                yield from finish(keep=_CALLS_IN_FLIGHT - 1)
            yield from finish(keep=0)
        finally:
            for _, call in calls:
                call.cancel()

    def info(self) -> pb.InfoResponse:
        response: pb.InfoResponse = Call(blocking(self._stub.Info), pb.InfoRequest(), self).result()
        return response

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(Connection):
    """The same calls as Client's, for asyncio. Create it inside the event loop that uses it."""

    def _open(self, credentials: grpc.ChannelCredentials | None) -> None:
        self._channel = self._channel_of(grpc.aio, credentials)
        self._stub = GistnerStub(self._channel)

    async def tag(
        self, title: str | None = None, body: str | None = "", **choices: Unpack[Choices]
    ) -> Result:
        request = single_request(title, body, choices)
        return from_message((await Call(self._stub.Tag, request, self).awaited()).result)

    async def tag_many(
        self, documents: Iterable[DocumentLike] | AsyncIterable[DocumentLike], **choices: Unpack[Choices]
    ) -> AsyncIterator[Result]:
        calls: deque[tuple[Batch, Call]] = deque()

        async def oldest() -> list[Result]:
            batch, call = calls.popleft()
            return batch.results(await call.awaited())

        try:
            async for batch in _async_batches(documents, choices):
                calls.append((batch, Call(self._stub.TagBatch, batch.request, self)))
                for result in await oldest() if len(calls) == _CALLS_IN_FLIGHT else ():
                    yield result
            while calls:
                for result in await oldest():
                    yield result
        finally:
            for _, call in calls:
                call.cancel()

    async def info(self) -> pb.InfoResponse:
        response: pb.InfoResponse = await Call(self._stub.Info, pb.InfoRequest(), self).awaited()
        return response

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def _batches(documents: Iterable[DocumentLike], choices: Choices) -> Iterator[Batch]:
    batch = Batch(choices)
    for document in documents:
        batch.add(document)
        if batch.full:
            yield batch
            batch = Batch(choices)
    if batch.refusals:
        yield batch


async def _async_batches(
    documents: Iterable[DocumentLike] | AsyncIterable[DocumentLike], choices: Choices
) -> AsyncIterator[Batch]:
    if not isinstance(documents, AsyncIterable):
        for batch in _batches(documents, choices):
            yield batch
        return
    batch = Batch(choices)
    async for document in documents:
        batch.add(document)
        if batch.full:
            yield batch
            batch = Batch(choices)
    if batch.refusals:
        yield batch
