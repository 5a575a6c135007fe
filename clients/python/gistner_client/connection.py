"""How a client reaches its server."""

import os
import re
from pathlib import Path
from typing import Any

import grpc

File = str | os.PathLike[str]

_is_local = re.compile(r"(127(\.\d+){3}|localhost|\[::1\])(:\d+)?").fullmatch


class Connection:
    """The settings of Client and AsyncClient.

    `timeout` is a call's deadline, retries included, and `retry_for` how long it is tried again, in seconds.
    `ca`, `certificate` and `key` are PEM files. TLS is used with any of them, and with a `token` unless
    the server is on this machine; `tls` says otherwise.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        timeout: float = 300.0,
        *,
        retry_for: float = 30.0,
        token: str | None = None,
        tls: bool | None = None,
        ca: File | None = None,
        certificate: File | None = None,
        key: File | None = None,
    ) -> None:
        if bool(certificate) != bool(key):
            raise ValueError("A client certificate needs both `certificate` and `key`.")
        self.address, self.timeout, self.retry_for = address, timeout, retry_for
        self.metadata = (("authorization", f"Bearer {token.strip()}"),) if token else ()
        if token and not re.fullmatch(r"[!-~]+", token.strip()):  # gRPC's own error would show it
            raise ValueError("A token is one line of ASCII, without spaces.")
        if tls is None:
            tls = bool(ca or certificate or (token and not _is_local(address)))
        files = (Path(path).read_bytes() if path else None for path in (ca, key, certificate))
        self._open(grpc.ssl_channel_credentials(*files) if tls else None)

    def _open(self, credentials: grpc.ChannelCredentials | None) -> None:
        raise NotImplementedError

    def _channel_of(self, api: Any, credentials: grpc.ChannelCredentials | None) -> Any:
        options = [
            ("grpc.max_receive_message_length", -1),
            # gRPC would send even loopback traffic, and so the documents, to the environment's proxy.
            ("grpc.enable_http_proxy", int(not _is_local(self.address))),
            ("grpc.lb_policy_name", "round_robin"),  # over the fronts that one name resolves to
            ("grpc.max_reconnect_backoff_ms", 2000),
        ]
        if credentials:
            return api.secure_channel(self.address, credentials, options)
        return api.insecure_channel(self.address, options)
