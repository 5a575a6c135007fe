"""The gRPC service."""

import asyncio
import time
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib.metadata import version
from typing import Any
from weakref import WeakValueDictionary

import grpc
from grpc import StatusCode

from gistner import MAX_BODY_LENGTH, MAX_TITLE_LENGTH, InputError, as_document
from gistner_workers import metrics
from gistner_workers.admission import Admission
from gistner_workers.batcher import Job, Lane
from gistner_workers.catalogue import choose
from gistner_workers.dispatcher import Dispatcher, NoWorkers
from gistner_workers.messages import refusal
from gistner_workers.pool import Pool
from gistner_workers.streams import Window
from gistner_workers.v1 import gistner_pb2 as pb
from gistner_workers.v1.gistner_pb2_grpc import GistnerServicer

MESSAGE_BYTES = 64 * 2**20
_BATCH_DOCUMENTS = 1000
_STATUS_OF_ERROR = {"input": StatusCode.INVALID_ARGUMENT, "plugin": StatusCode.INTERNAL}
_BYTES_A_TOKEN = 16  # a selector looks at the whole body, but far faster than a network
_LEAST_COST = 32
_VERSION = version("gistner")

Call = grpc.aio.ServicerContext[Any, Any]


class Refused(Exception):
    def __init__(self, code: StatusCode, message: str, *trailers: tuple[str, str]) -> None:
        self.code, self.message, self.trailers = code, message, trailers


class Order:
    """What a request asks for, beside its documents."""

    def __init__(self, request: pb.TagRequest | pb.TagBatchRequest, info: pb.InfoResponse) -> None:
        self._given = request.scope, request.options, info
        self.model, _, _ = choose(request.options, info.models)
        self.settings = pb.TagRequest(scope=request.scope, options=request.options).SerializeToString()
        self.whole = request.scope.whole or bool(request.scope.sections)

    def covers(self, request: pb.TagRequest, info: pb.InfoResponse) -> bool:
        return (request.scope, request.options, info) == self._given

    def job(self, document: pb.Document, lane: Lane) -> Job:
        title, body = document.title, document.body
        if len(title) > MAX_TITLE_LENGTH or len(body) > MAX_BODY_LENGTH:
            as_document((title, body))  # refuses it in the kernel's words, without a wait in the queue
        message = document.SerializeToString()
        read = len(title) + (len(body) if self.whole else min(len(body), self.model.gist_budget))
        return Job(self.settings, message, max(_LEAST_COST, read + len(message) // _BYTES_A_TOKEN), lane)


class Front(GistnerServicer):
    def __init__(self, pool: Pool, dispatcher: Dispatcher, queue_bytes: int) -> None:
        self._pool, self._dispatcher = pool, dispatcher
        self._admission = Admission(queue_bytes)
        self._lanes: WeakValueDictionary[str, Lane] = WeakValueDictionary()
        self._readers: set[asyncio.Task[None]] = set()
        metrics.QUEUED_BYTES.set_function(lambda: self._admission.held)

    def drain(self) -> None:
        """Streams answer what they have read, and end, so that their callers go elsewhere."""
        for reader in self._readers:
            reader.cancel()

    async def Tag(self, request: pb.TagRequest, context: Call) -> pb.TagResponse:
        async with self._call("Tag", context) as info:
            order, peer = Order(request, info), context.peer()
            with self._room((peer, "Tag"), request.ByteSize(), 1):
                lane = self._lanes.setdefault(peer, Lane())  # a connection's single calls are one caller
                result = _counted(await self._submit(order, request.document, lane), order.model.name)
            if result.error:
                raise Refused(_STATUS_OF_ERROR[result.error_kind], result.error[:1000])
            return pb.TagResponse(result=result)

    async def TagBatch(self, request: pb.TagBatchRequest, context: Call) -> pb.TagBatchResponse:
        async with self._call("TagBatch", context) as info:
            if len(request.documents) > _BATCH_DOCUMENTS:
                raise InputError(
                    f"The batch has {len(request.documents):,} documents; "
                    f"the limit is {_BATCH_DOCUMENTS:,}. Split it, or use TagStream."
                )
            order, lane = Order(request, info), Lane()
            with self._room(context.peer(), request.ByteSize(), len(request.documents)):
                futures = [self._submit(order, document, lane) for document in request.documents]
                try:
                    return pb.TagBatchResponse(results=[_counted(await f, order.model.name) for f in futures])
                finally:
                    for future in futures:
                        future.cancel()

    async def TagStream(self, requests: AsyncIterator[pb.TagRequest], context: Call) -> None:
        async with self._call("TagStream", context):
            window = Window()
            reader = asyncio.create_task(self._read(requests, context.peer(), window))
            self._readers.add(reader)
            reader.add_done_callback(lambda _: window.end())
            try:
                async for answer, model in window:
                    await context.write(pb.TagResponse(result=_counted(answer, model)))
                if reader.cancelled():
                    raise Refused(StatusCode.UNAVAILABLE, "The server is stopping. Send the rest again.")
                await reader
            finally:
                self._readers.discard(reader)
                reader.cancel()
                window.cancel()

    async def Info(self, request: pb.InfoRequest, context: Call) -> pb.InfoResponse:
        async with self._call("Info", context) as info:
            limits = pb.Limits(
                title_length=MAX_TITLE_LENGTH,
                body_length=MAX_BODY_LENGTH,
                batch_documents=_BATCH_DOCUMENTS,
                message_bytes=MESSAGE_BYTES,
                queue_bytes=self._admission.capacity,
            )
            return pb.InfoResponse(
                version=_VERSION,
                models=info.models,
                plugins=info.plugins,
                limits=limits,
                workers=len(self._pool.ready),
            )

    async def _read(self, requests: AsyncIterator[pb.TagRequest], peer: str, window: Window) -> None:
        """A stream is never refused: it is read more slowly, and HTTP/2 then holds its caller back."""
        lane, admission = Lane(), self._admission
        order: Order | None = None
        async for request in requests:
            size = request.ByteSize()
            await window.room()
            assert self._pool.info
            try:
                if not (order and order.covers(request, self._pool.info)):
                    order = Order(request, self._pool.info)
            except InputError as error:
                window.add(_answered(request.document, error), "", size)
                continue
            charge = admission.charge(size, 1)
            while not admission.enter(peer, charge):
                await asyncio.sleep(self._retry_seconds())
            future = self._submit(order, request.document, lane)
            future.add_done_callback(lambda _, charge=charge: admission.leave(peer, charge))  # type: ignore[misc]
            window.add(future, order.model.name, size)

    def _submit(self, order: Order, document: pb.Document, lane: Lane) -> asyncio.Future[bytes]:
        try:
            return self._dispatcher.submit(order.job(document, lane))
        except InputError as error:
            return _answered(document, error)

    @contextmanager
    def _room(self, caller: Hashable, size: int, documents: int) -> Iterator[None]:
        charge = self._admission.charge(size, documents)
        if not self._admission.enter(caller, charge):
            wait = round(1000 * self._retry_seconds())
            raise Refused(
                StatusCode.RESOURCE_EXHAUSTED,
                f"The queue is full. Try again in {wait} ms.",
                ("grpc-retry-pushback-ms", str(wait)),
            )
        try:
            yield
        finally:
            self._admission.leave(caller, charge)

    def _retry_seconds(self) -> float:
        return min(max(self._dispatcher.batch_seconds, 0.05), 5)

    @asynccontextmanager
    async def _call(self, method: str, context: Call) -> AsyncIterator[pb.InfoResponse]:
        """Turns what goes wrong into a status, and counts the call."""
        began, code = time.monotonic(), StatusCode.UNKNOWN
        try:
            try:
                if self._pool.info is None:
                    raise Refused(StatusCode.UNAVAILABLE, "The workers are still warming up.")
                yield self._pool.info
            except InputError as error:
                raise Refused(StatusCode.INVALID_ARGUMENT, str(error)) from None
            except NoWorkers:
                raise Refused(StatusCode.UNAVAILABLE, "No worker is ready. See the server's log.") from None
            code = StatusCode.OK
        except asyncio.CancelledError:
            code = StatusCode.CANCELLED
            raise
        except Refused as refused:
            code = refused.code
            await context.abort(code, refused.message, refused.trailers)
        finally:
            metrics.CALL_SECONDS.labels(method, code.name).observe(time.monotonic() - began)


def _answered(document: pb.Document, error: InputError) -> asyncio.Future[bytes]:
    future: asyncio.Future[bytes] = asyncio.Future()
    future.set_result(refusal(document, error).SerializeToString())
    return future


def _counted(answer: bytes, model: str) -> pb.Result:
    result = pb.Result.FromString(answer)
    metrics.DOCUMENTS.labels(model, result.error_kind or "tagged").inc()
    return result
