"""The life of `gistner serve`: reach Ray, warm the workers, serve and reload until a signal, and clean up."""

import asyncio
import logging
import signal
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
import prometheus_client
import ray
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from gistner import GistnerError
from gistner_workers import metrics
from gistner_workers.catalogue import Catalogue, Release
from gistner_workers.cluster import Placement
from gistner_workers.dispatcher import Dispatcher
from gistner_workers.front import MESSAGE_BYTES, Front
from gistner_workers.pool import Pool, Sizing
from gistner_workers.security import Access, Guard
from gistner_workers.v1 import gistner_pb2, gistner_pb2_grpc

SERVICE = gistner_pb2.DESCRIPTOR.services_by_name["Gistner"].full_name
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SERVER_OPTIONS = [
    ("grpc.so_reuseport", 0),  # or gRPC shares a port with whoever holds it, and two servers answer by turns
    ("grpc.max_receive_message_length", MESSAGE_BYTES),
    # gRPC cancels calls that the front has yet to look at, by default from 1,000 on and with no hint.
    ("grpc.server.max_pending_requests", 10_000),
    ("grpc.server.max_pending_requests_hard_limit", 20_000),
]

log = logging.getLogger("gistner")


@dataclass(frozen=True)
class Settings:
    catalogue: Catalogue
    access: Access
    placement: Placement
    sizing: Sizing
    queue_bytes: int
    drain_seconds: float
    metrics_address: tuple[str, int] | None


def run_server(settings: Settings) -> None:
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    # What can be wrong without Ray is reported before it starts.
    server, folders = Server(settings), settings.catalogue.folders()
    for number in _STOP_SIGNALS:
        # Noted while Ray starts, and acted on once it has.
        signal.signal(number, lambda *_: server.stop.set())
    signal.signal(signal.SIGHUP, lambda *_: server.reload.set())
    with settings.placement.connected():
        try:
            if not server.stop.is_set():
                asyncio.run(server.run(folders))
        finally:
            for number in (*_STOP_SIGNALS, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short


class Server:
    def __init__(self, settings: Settings) -> None:
        self.stop, self.reload = asyncio.Event(), asyncio.Event()
        self._settings = settings
        self._guard = Guard(settings.access)
        if settings.metrics_address:
            _serve_metrics(*settings.metrics_address)

    async def run(self, folders: Mapping[str, Path]) -> None:
        settings, loop = self._settings, asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            loop.add_signal_handler(number, self.stop.set)
        loop.add_signal_handler(signal.SIGHUP, self.reload.set)

        share = settings.placement.share(settings.sizing.most)
        pool = Pool(Release.of(settings.catalogue, folders), settings.sizing, share)
        dispatcher = Dispatcher(pool)
        front, status = Front(pool, dispatcher, settings.queue_bytes), health.aio.HealthServicer()
        server, address = self._listening(front, status)
        await _announce(status, serving=False)
        await server.start()

        stopping = asyncio.create_task(self.stop.wait())
        working = asyncio.create_task(self._work(pool, dispatcher, status, address))
        try:
            for done in (await asyncio.wait([stopping, working], return_when=asyncio.FIRST_COMPLETED))[0]:
                done.result()
        finally:
            await status.enter_graceful_shutdown()
            front.drain()
            await server.stop(settings.drain_seconds)
            working.cancel()
            pool.stop()

    def _listening(self, front: Front, status: Any) -> tuple[grpc.aio.Server, str]:
        access = self._settings.access
        server = grpc.aio.server(
            options=_SERVER_OPTIONS, interceptors=[self._guard] if access.token_file else []
        )
        gistner_pb2_grpc.add_GistnerServicer_to_server(front, server)
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
        reflection.enable_server_reflection([SERVICE, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        address, credentials = access.address(access.port), self._guard.credentials()
        try:
            port = (
                server.add_secure_port(address, credentials)
                if credentials
                else server.add_insecure_port(address)
            )
        except RuntimeError:
            raise GistnerError(
                f"Cannot listen on {address}. If it is in use, choose another with --port."
            ) from None
        return server, access.address(port)

    async def _work(self, pool: Pool, dispatcher: Dispatcher, status: Any, address: str) -> None:
        await pool.start()
        await _announce(status, serving=True)
        log.info("serving %s on %s", _names(pool), address)
        await asyncio.gather(dispatcher.supervise(), _follow_health(pool, status), self._reloads(pool))

    async def _reloads(self, pool: Pool) -> None:
        catalogue = self._settings.catalogue
        while await self.reload.wait():
            self.reload.clear()
            try:
                self._guard.reread()  # first, so that a damaged model cannot keep a withdrawn token alive
            except (GistnerError, OSError) as error:
                log.error("the tokens and certificates stay as they were: %s", error)
            try:
                await pool.reload(await asyncio.to_thread(lambda: Release.of(catalogue, catalogue.folders())))
            except (GistnerError, OSError, ray.exceptions.RayError) as error:
                metrics.RELOADS.labels("failed").inc()
                log.error("reload failed, so the models stay as they were: %s", error)
            else:
                metrics.RELOADS.labels("done").inc()
                log.info("reloaded %s", _names(pool))


async def _follow_health(pool: Pool, status: Any) -> None:
    changed = asyncio.Event()
    pool.on_change.append(changed.set)
    while True:
        await _announce(status, serving=bool(pool.ready))
        await changed.wait()
        changed.clear()


async def _announce(status: Any, serving: bool) -> None:
    states = health_pb2.HealthCheckResponse
    for service in ("", SERVICE):
        await status.set(service, states.SERVING if serving else states.NOT_SERVING)


def _names(pool: Pool) -> str:
    assert pool.info
    return ", ".join(f"{model.name} ({model.fingerprint})" for model in pool.info.models)


def _serve_metrics(host: str, port: int) -> None:
    try:
        server, _ = prometheus_client.start_http_server(port, host)
    except OSError as error:
        raise GistnerError(f"Cannot serve the metrics on {host}:{port}: {error}.") from None
    log.info("metrics on %s:%d", host, server.server_port)
