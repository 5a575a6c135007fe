from collections.abc import Iterator
from contextlib import contextmanager

import grpc


class ClientError(Exception):
    """A call failed. `code` is its gRPC status."""

    def __init__(self, message: str, code: grpc.StatusCode = grpc.StatusCode.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.code = code


class InputError(ClientError):
    """The document is at fault, so trying again will not help."""


@contextmanager
def translated(address: str) -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        code = error.code()
        if code == grpc.StatusCode.INVALID_ARGUMENT:
            raise InputError(str(error.details())) from None
        raise ClientError(f"gistner at {address}: {code.name}: {error.details()}", code) from None
