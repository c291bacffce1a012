"""Queries for the private keys that sign this tool's messages to an LMS."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from seedgrade.store.lms.tables import signing_keys


@dataclass(frozen=True)
class SigningKey:
    """An RSA private key, with its rotation state and the time it entered that state."""

    id: str
    pem: str = field(repr=False)
    state: Literal["next", "current", "retired"]
    since: datetime


def list_keys(connection: Connection) -> list[SigningKey]:
    """Return all keys in the order current, next, retired."""
    rows = connection.execute(select(signing_keys).order_by(signing_keys.c.state))
    return [SigningKey(**row) for row in rows.mappings()]


def replace_keys(connection: Connection, keys: Iterable[SigningKey]) -> None:
    """Delete all stored keys, and insert `keys`."""
    connection.execute(signing_keys.delete())
    connection.execute(signing_keys.insert(), [vars(key) for key in keys])
