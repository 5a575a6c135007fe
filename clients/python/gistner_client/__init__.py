"""Sync and async clients for a gistner server."""

from gistner_client.clients import AsyncClient, Client
from gistner_client.errors import (
    AuthenticationError,
    ClientError,
    DeadlineError,
    InputError,
    OverloadedError,
    PluginError,
    UnavailableError,
)
from gistner_client.types import Document, Entity, Evidence, Result, Section

__all__ = [
    "AsyncClient",
    "AuthenticationError",
    "Client",
    "ClientError",
    "DeadlineError",
    "Document",
    "Entity",
    "Evidence",
    "InputError",
    "OverloadedError",
    "PluginError",
    "Result",
    "Section",
    "UnavailableError",
]
