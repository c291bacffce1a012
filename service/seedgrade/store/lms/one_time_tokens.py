"""Queries for single-use, expiring tokens: login state, picker state and invitations."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, select

from seedgrade.store.lms.tables import one_time_tokens


@dataclass(frozen=True)
class OneTimeToken:
    """A stored token: the hash of its secret, and its payload's kind and JSON content."""

    digest: str
    kind: str
    content: str
    expires_at: datetime


def insert_token(connection: Connection, token: OneTimeToken, now: datetime) -> None:
    """Insert `token`, and delete the tokens that have expired by `now`."""
    connection.execute(one_time_tokens.delete().where(one_time_tokens.c.expires_at <= now))
    connection.execute(one_time_tokens.insert().values(vars(token)))


def find_token(connection: Connection, digest: str) -> OneTimeToken | None:
    """Return the token with `digest`, even if it has expired, or None."""
    query = select(one_time_tokens).where(one_time_tokens.c.digest == digest)
    row = connection.execute(query).mappings().first()
    return OneTimeToken(**row) if row else None


def delete_token(connection: Connection, digest: str) -> None:
    """Delete the token with `digest`."""
    connection.execute(one_time_tokens.delete().where(one_time_tokens.c.digest == digest))
