"""Sync and async clients for a gistner server."""

from gistner_client.clients import AsyncClient, Client
from gistner_client.errors import ClientError, InputError
from gistner_client.types import Document, Entity, Evidence, Result, Section

__all__ = [
    "AsyncClient",
    "Client",
    "ClientError",
    "Document",
    "Entity",
    "Evidence",
    "InputError",
    "Result",
    "Section",
]
