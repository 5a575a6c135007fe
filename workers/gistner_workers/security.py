"""Who may call: TLS, client certificates and bearer tokens."""

import hashlib
import ipaddress
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from grpc_health.v1 import health

from gistner import GistnerError


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    certificate: Path | None = None
    key: Path | None = None
    client_ca: Path | None = None
    token_file: Path | None = None
    insecure: bool = False

    def __post_init__(self) -> None:
        if bool(self.certificate) != bool(self.key) or (self.client_ca and not self.certificate):
            raise GistnerError("TLS needs both --tls-cert and --tls-key, and so does --tls-client-ca.")
        protected = self.certificate and (self.client_ca or self.token_file)
        if not (protected or self.insecure or _is_loopback(self.host)):
            raise GistnerError(
                f"Other machines can reach {self.host}. Give --tls-cert and --tls-key, with --token-file or "
                "--tls-client-ca. If the network or a proxy already protects the server, add --insecure."
            )

    def address(self, port: int) -> str:
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"


class Guard(grpc.aio.ServerInterceptor):
    """Holds the certificates and tokens, which `reread` renews while the server runs."""

    def __init__(self, access: Access) -> None:
        self.access = access
        self.reread()

    def reread(self) -> None:
        access = self.access
        tokens = _token_digests(access.token_file) if access.token_file else set()
        self._certificates: Any = _certificates(access) if access.certificate else None
        self._tokens = tokens

    def credentials(self) -> grpc.ServerCredentials | None:
        if self._certificates is None:
            return None
        return grpc.dynamic_ssl_server_credentials(
            self._certificates, lambda: self._certificates, bool(self.access.client_ca)
        )

    async def intercept_service(
        self,
        continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]],
        details: grpc.HandlerCallDetails,
    ) -> Any:
        scheme, _, token = str(dict(details.invocation_metadata).get("authorization", "")).partition(" ")
        known = scheme.lower() == "bearer" and _digest(token.strip()) in self._tokens
        if known or details.method.startswith(f"/{health.SERVICE_NAME}/"):  # probes cannot send a token
            return await continuation(details)
        return grpc.stream_stream_rpc_method_handler(_refuse)  # as a stream, so that no request is read


async def _refuse(requests: AsyncIterator[bytes], context: grpc.aio.ServicerContext[Any, Any]) -> None:
    await context.abort(grpc.StatusCode.UNAUTHENTICATED, "This server needs a valid bearer token.")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _digest(token: str) -> bytes:
    """Tokens are compared as digests, so that the time taken tells nothing of them."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _token_digests(path: Path) -> set[bytes]:
    lines = [line.strip() for line in path.read_text("utf-8-sig", errors="replace").splitlines()]
    tokens = {number: line for number, line in enumerate(lines, 1) if line and not line.startswith("#")}
    for number, token in tokens.items():
        if not (token.isascii() and token.isprintable()) or " " in token:
            raise GistnerError(f"{path}:{number}: a token is ASCII without spaces, in a file saved as UTF-8.")
    if not tokens:
        raise GistnerError(f"{path} holds no token. Write one a line.")
    return set(map(_digest, tokens.values()))


def _certificates(access: Access) -> Any:
    assert access.certificate and access.key
    pair = (access.key.read_bytes(), access.certificate.read_bytes())
    authority = access.client_ca.read_bytes() if access.client_ca else None
    check = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)  # gRPC would say only that it cannot listen
    try:
        check.load_cert_chain(access.certificate, access.key, password="")
    except ssl.SSLError:
        raise GistnerError(
            f"{access.certificate} and {access.key} are not a PEM certificate and its unencrypted key."
        ) from None
    try:
        if access.client_ca:
            check.load_verify_locations(access.client_ca)
    except ssl.SSLError:
        raise GistnerError(f"{access.client_ca} holds no PEM certificate.") from None
    return grpc.ssl_server_certificate_configuration([pair], authority)
