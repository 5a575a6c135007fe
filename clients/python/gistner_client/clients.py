from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from typing import Any, Self

import grpc

from gistner_client.errors import translated
from gistner_client.messages import Batch, DocumentLike, Sections, from_message, to_message, to_scope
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


def _request(title: str | None, body: str | None, scope: pb.Scope) -> pb.TagRequest:
    return pb.TagRequest(document=to_message({"title": title, "body": body}, scope), scope=scope)


class Client:
    """`timeout` is each call's deadline, in seconds. Threads may share a client."""

    def __init__(self, address: str = DEFAULT_ADDRESS, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.address, self.timeout = address, timeout
        self._channel = grpc.insecure_channel(address, _channel_options(address))
        self._stub = GistnerStub(self._channel)

    def tag(
        self, title: str | None = None, body: str | None = "", *, whole: bool = False, sections: Sections = ()
    ) -> Result:
        request = _request(title, body, to_scope(whole, sections))
        with translated(self.address):
            return from_message(self._stub.Tag(request, timeout=self.timeout).result)

    def tag_many(
        self, documents: Iterable[DocumentLike], *, whole: bool = False, sections: Sections = ()
    ) -> Iterator[Result]:
        """Stream one result a document, in order. A bad document's result has `error` set."""
        calls: deque[tuple[Batch, Any]] = deque()

        def finish(keep: int) -> Iterator[Result]:
            while len(calls) > keep:
                batch, call = calls.popleft()
                with translated(self.address):
                    response = call.result()
                yield from batch.results(response)

        for batch in _batches(documents, to_scope(whole, sections)):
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

    async def tag(
        self, title: str | None = None, body: str | None = "", *, whole: bool = False, sections: Sections = ()
    ) -> Result:
        request = _request(title, body, to_scope(whole, sections))
        with translated(self.address):
            return from_message((await self._stub.Tag(request, timeout=self.timeout)).result)

    async def tag_many(
        self,
        documents: Iterable[DocumentLike] | AsyncIterable[DocumentLike],
        *,
        whole: bool = False,
        sections: Sections = (),
    ) -> AsyncIterator[Result]:
        calls: deque[tuple[Batch, Any]] = deque()

        async def finish(keep: int) -> list[Result]:
            results = []
            while len(calls) > keep:
                batch, call = calls.popleft()
                with translated(self.address):
                    results += batch.results(await call)
            return results

        async for batch in _async_batches(documents, to_scope(whole, sections)):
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


def _batches(documents: Iterable[DocumentLike], scope: pb.Scope) -> Iterator[Batch]:
    batch = Batch(scope)
    for document in documents:
        batch.add(document)
        if batch.full:
            yield batch
            batch = Batch(scope)
    if batch.refusals:
        yield batch


async def _async_batches(
    documents: Iterable[DocumentLike] | AsyncIterable[DocumentLike], scope: pb.Scope
) -> AsyncIterator[Batch]:
    if not isinstance(documents, AsyncIterable):
        for batch in _batches(documents, scope):
            yield batch
        return
    batch = Batch(scope)
    async for document in documents:
        batch.add(document)
        if batch.full:
            yield batch
            batch = Batch(scope)
    if batch.refusals:
        yield batch
