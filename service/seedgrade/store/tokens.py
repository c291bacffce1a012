"""Queries on token digests and on the service's secrets."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, case, literal, select

from seedgrade.store.members import Role
from seedgrade.store.queue_tables import revoked_tokens
from seedgrade.store.tables import UtcDateTime, members, secrets, tokens

_REVOKED_TOKEN_RETENTION = timedelta(days=180)


@dataclass(frozen=True)
class TokenRow:
    """A row of `tokens`. `course` and `member` are None for the admin.

    Attributes:
        expires_at: The expiry time of a session, or None for a permanent token.
        proof: For an admin session, a hash that binds it to the configured admin token.
    """

    digest: str
    course: str | None
    member: str | None
    expires_at: datetime | None = None
    proof: str | None = None


class TokenOwner(NamedTuple):
    """A token row joined with its member's role and name, which are None for the admin."""

    digest: str
    course: str | None
    member: str | None
    expires_at: datetime | None
    proof: str | None
    role: Role | None
    name: str | None

    def is_student_at(self, time: datetime) -> bool:
        """Return whether the token authenticated a student at `time`."""
        return self.role == "student" and (self.expires_at is None or time < self.expires_at)


_SELECT_OWNERS = (
    select(tokens, members.c.role, members.c.name)
    .outerjoin_from(tokens, members)
    .where(tokens.c.digest.in_(bindparam("digests", expanding=True)))
)
_SELECT_REVOKED = select(revoked_tokens).where(
    revoked_tokens.c.digest.in_(bindparam("digests", expanding=True))
)


def find_owners(connection: Connection, digests: Collection[str]) -> dict[str, TokenOwner]:
    """Return the stored tokens among `digests`, by digest, including expired ones."""
    rows = connection.execute(_SELECT_OWNERS, {"digests": list(digests)}).all()
    return {row[0]: TokenOwner(*row) for row in rows}


def find_present_or_past_owners(
    connection: Connection, digests: Collection[str]
) -> dict[str, TokenOwner]:
    """Extend `find_owners` with students' revoked tokens, which expired at their revocation."""
    owners = find_owners(connection, digests)
    if missing_digests := [digest for digest in digests if digest not in owners]:
        for row in connection.execute(_SELECT_REVOKED, {"digests": missing_digests}).all():
            owners[row.digest] = TokenOwner(
                row.digest, row.course, row.student, row.valid_until, None, "student", None
            )
    return owners


def insert_tokens(connection: Connection, rows: Collection[TokenRow]) -> None:
    """Insert token rows."""
    if rows:
        connection.execute(tokens.insert(), [vars(row) for row in rows])


def list_permanent_token_owners(connection: Connection, course_id: str | None) -> set[str | None]:
    """Return the ids of a course's members who have a permanent token. None denotes the admin."""
    query = select(tokens.c.member).where(
        tokens.c.course == course_id, tokens.c.expires_at.is_(None)
    )
    return set(connection.scalars(query))


def revoke_member_tokens(
    connection: Connection,
    course_id: str | None,
    member_id: str | None,
    now: datetime,
    except_digest: str | None = None,
) -> None:
    """Revoke a member's tokens and sessions, except `except_digest`. None denotes the admin."""
    condition = (tokens.c.member == member_id) & (tokens.c.digest != except_digest)
    _revoke_tokens(connection, course_id, condition, now)


def revoke_role_tokens(connection: Connection, course_id: str, role: Role, now: datetime) -> None:
    """Revoke the tokens and sessions of every member of the course who has `role`."""
    member_ids = select(members.c.id).where(members.c.course == course_id, members.c.role == role)
    _revoke_tokens(connection, course_id, tokens.c.member.in_(member_ids.correlate(None)), now)


def revoke_session(
    connection: Connection, course_id: str | None, digest: str, now: datetime
) -> None:
    """Revoke the token with `digest` if it is a session token."""
    condition = (tokens.c.digest == digest) & tokens.c.expires_at.is_not(None)
    _revoke_tokens(connection, course_id, condition, now)


def revoke_expired_sessions(connection: Connection, course_id: str | None, now: datetime) -> None:
    """Revoke a course's sessions, or the admin's for None, that expired before `now`."""
    _revoke_tokens(connection, course_id, tokens.c.expires_at < now, now)


def _revoke_tokens(
    connection: Connection, course_id: str | None, condition: ColumnElement[bool], now: datetime
) -> None:
    """Delete the course's tokens that satisfy `condition`, and keep students' as revoked."""
    condition &= tokens.c.course == course_id
    valid_until = case(
        (tokens.c.expires_at < now, tokens.c.expires_at), else_=literal(now, UtcDateTime)
    )
    student_tokens = (
        select(tokens.c.digest, tokens.c.course, tokens.c.member, valid_until)
        .join_from(tokens, members)
        .where(condition, members.c.role == "student")
    )
    connection.execute(revoked_tokens.insert().from_select(list(revoked_tokens.c), student_tokens))
    connection.execute(tokens.delete().where(condition))
    is_outdated = revoked_tokens.c.valid_until < now - _REVOKED_TOKEN_RETENTION
    connection.execute(revoked_tokens.delete().filter_by(course=course_id).where(is_outdated))


def get_secret(connection: Connection, name: str) -> str | None:
    """Return the secret called `name`, or None if it does not exist."""
    value: str | None = connection.scalar(select(secrets.c.value).where(secrets.c.name == name))
    return value


def insert_secret(connection: Connection, name: str, value: str) -> None:
    """Store a new secret."""
    connection.execute(secrets.insert().values(name=name, value=value))
