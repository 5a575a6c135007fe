"""The gRPC service."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from importlib.metadata import version
from typing import Any

import grpc

from gistner import MAX_BODY_LENGTH, MAX_TITLE_LENGTH
from gistner_workers.pool import Pool, WorkerLost
from gistner_workers.v1 import gistner_pb2 as pb
from gistner_workers.v1.gistner_pb2_grpc import GistnerServicer

LIMITS = pb.Limits(
    title_length=MAX_TITLE_LENGTH, body_length=MAX_BODY_LENGTH, batch_documents=1000, message_bytes=64 * 2**20
)
_STREAM_WINDOW = 256  # documents read ahead of the caller's next response
_STATUS_OF_ERROR = {"input": grpc.StatusCode.INVALID_ARGUMENT, "plugin": grpc.StatusCode.INTERNAL}

Call = grpc.aio.ServicerContext[Any, Any]


class Front(GistnerServicer):
    def __init__(self, pool: Pool) -> None:
        self._pool = pool

    async def Tag(self, request: pb.TagRequest, context: Call) -> pb.TagResponse:
        await self._require_warm(context)
        result = await _result(self._pool.submit(request), context)
        if result.error:
            await context.abort(_STATUS_OF_ERROR[result.error_kind], result.error)
        return pb.TagResponse(result=result)

    async def TagBatch(self, request: pb.TagBatchRequest, context: Call) -> pb.TagBatchResponse:
        await self._require_warm(context)
        if len(request.documents) > LIMITS.batch_documents:
            await context.abort(
                grpc.StatusCode.INVALID_ARGUMENT,
                f"The batch has {len(request.documents):,} documents; "
                f"the limit is {LIMITS.batch_documents:,}. Split it, or use TagStream.",
            )
        futures = [
            self._pool.submit(pb.TagRequest(document=d, scope=request.scope)) for d in request.documents
        ]
        try:
            return pb.TagBatchResponse(results=[await _result(future, context) for future in futures])
        finally:
            for future in futures:
                future.cancel()

    async def TagStream(
        self, requests: AsyncIterator[pb.TagRequest], context: Call
    ) -> AsyncIterator[pb.TagResponse]:
        await self._require_warm(context)
        window = asyncio.Semaphore(_STREAM_WINDOW)
        pending: asyncio.Queue[asyncio.Future[bytes] | None] = asyncio.Queue()

        async def read() -> None:
            try:
                async for request in requests:
                    await window.acquire()
                    pending.put_nowait(self._pool.submit(request))
            finally:
                pending.put_nowait(None)

        reader = asyncio.create_task(read())
        try:
            while future := await pending.get():
                yield pb.TagResponse(result=await _result(future, context))
                window.release()
            await reader
        finally:
            reader.cancel()
            while not pending.empty():
                if future := pending.get_nowait():
                    future.cancel()

    async def Info(self, request: pb.InfoRequest, context: Call) -> pb.InfoResponse:
        model = await self._require_warm(context)
        return pb.InfoResponse(
            version=version("gistner"), models=[model], limits=LIMITS, workers=self._pool.size
        )

    async def _require_warm(self, context: Call) -> pb.ModelInfo:
        if self._pool.model is None:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "The workers are still warming up.")
        return self._pool.model


async def _result(future: Awaitable[bytes], context: Call) -> pb.Result:
    try:
        return pb.Result.FromString(await future)
    except WorkerLost as error:
        await context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
