"""The life of `gistner serve`: start Ray, warm the workers, serve until a signal, and clean up."""

import asyncio
import signal
import sys
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

import gistner
from gistner import GistnerError
from gistner_workers.front import LIMITS, Front
from gistner_workers.local_ray import local_ray
from gistner_workers.pool import Pool
from gistner_workers.v1 import gistner_pb2, gistner_pb2_grpc

HOST = "127.0.0.1"
SERVICE = gistner_pb2.DESCRIPTOR.services_by_name["Gistner"].full_name
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_GRACE_SECONDS = 5


def run_server(load_arguments: dict[str, Any], port: int, workers: int) -> None:
    # A wrong name or a damaged folder is reported before Ray starts.
    folder = gistner.load(**load_arguments).pipeline.encoder.context.folder
    if load_arguments["model"]:  # a name could mean another revision by the time that a worker restarts
        load_arguments = load_arguments | {"model": folder}
    stop = asyncio.Event()
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: stop.set())  # noted while Ray starts, and acted on once it has
    with local_ray(workers):
        try:
            if not stop.is_set():
                asyncio.run(_serve(Pool(load_arguments, workers), port, stop))
        finally:
            for number in _STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short


async def _serve(pool: Pool, port: int, stop: asyncio.Event) -> None:
    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    # By default gRPC shares a port with whoever holds it, and two models would answer by turns.
    options = [("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", LIMITS.message_bytes)]
    server = grpc.aio.server(options=options)
    status = health.aio.HealthServicer()
    gistner_pb2_grpc.add_GistnerServicer_to_server(Front(pool), server)
    health_pb2_grpc.add_HealthServicer_to_server(status, server)
    reflection.enable_server_reflection([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    try:
        port = server.add_insecure_port(f"{HOST}:{port}")
    except RuntimeError:
        raise GistnerError(
            f"Cannot listen on {HOST}:{port}. If it is in use, choose another with --port."
        ) from None

    async def announce(state: Any) -> None:
        for service in ("", SERVICE):
            await status.set(service, state)

    await announce(health_pb2.HealthCheckResponse.NOT_SERVING)
    await server.start()
    stopping, warming = asyncio.create_task(stop.wait()), asyncio.create_task(pool.warm())
    try:
        await asyncio.wait([stopping, warming], return_when=asyncio.FIRST_COMPLETED)
        if not stop.is_set():
            await warming
            assert pool.model
            await announce(health_pb2.HealthCheckResponse.SERVING)
            print(f"serving {pool.model.name} ({pool.model.fingerprint}) on {HOST}:{port}", file=sys.stderr)
            await stopping
    finally:
        await status.enter_graceful_shutdown()
        await server.stop(_GRACE_SECONDS)
