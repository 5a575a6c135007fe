from typing import Any

import grpc
from grpc import StatusCode


class ClientError(Exception):
    """A call failed. `code` is its gRPC status."""

    def __init__(self, message: str, code: StatusCode = StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code


class InputError(ClientError):
    """The document or an option is at fault, so trying again will not help."""


class PluginError(ClientError):
    """A component failed on this document."""


class AuthenticationError(ClientError):
    """The token is missing or wrong."""


class DeadlineError(ClientError):
    """The call took longer than the client's `timeout`."""


class UnavailableError(ClientError):
    """No server was ready, for as long as the client tried."""


class OverloadedError(ClientError):
    """The server's queue stayed full. It last asked for a pause of `retry_after` seconds."""

    retry_after = 0.0


_KINDS = {
    StatusCode.INTERNAL: PluginError,
    StatusCode.UNAUTHENTICATED: AuthenticationError,
    StatusCode.DEADLINE_EXCEEDED: DeadlineError,
    StatusCode.UNAVAILABLE: UnavailableError,
}


def translate(error: grpc.RpcError, address: str) -> ClientError:
    code = error.code()
    if code == StatusCode.INVALID_ARGUMENT:
        return InputError(str(error.details()))
    message = f"gistner at {address}: {code.name}: {error.details()}"
    if code == StatusCode.RESOURCE_EXHAUSTED:
        pairs: Any = error.trailing_metadata() or ()
        trailers = dict(iter(pairs))
        if "grpc-retry-pushback-ms" not in trailers:
            return InputError(message, code)  # too large a message
        overloaded = OverloadedError(message, code)
        overloaded.retry_after = int(trailers["grpc-retry-pushback-ms"]) / 1000
        return overloaded
    if code == StatusCode.CANCELLED and error.details() != "Channel closed!":
        return UnavailableError(message, code)  # the server's gRPC has shed it, under a flood or at a stop
    return _KINDS.get(code, ClientError)(message, code)
