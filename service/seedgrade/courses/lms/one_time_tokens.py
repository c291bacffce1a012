"""Single-use, expiring tokens that each refer to a stored payload. Only their hashes are stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ForbiddenError
from seedgrade.courses.membership.accounts import generate_token, hash_token
from seedgrade.store.database import Connection
from seedgrade.store.lms import one_time_tokens
from seedgrade.store.lms.one_time_tokens import OneTimeToken

_LOCK_NAME = "lti tickets"


class PayloadModel(BaseModel):
    """The base of a token payload and its nested objects, which reject unknown fields.

    A field's alias, if it has one, is its key in the stored JSON.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, validate_by_name=True, serialize_by_alias=True
    )


class TokenPayload(PayloadModel):
    """The data that a one-time token refers to, stored as JSON.

    Attributes:
        kind: The stored type tag. Changing it invalidates the tokens already issued.
        lifetime: How long a token is valid after it is issued.
        invalid_message: The error for a token that is unknown, expired or already used.
        version: The format version. Release 0.1.0 stored version 1 without this key.
    """

    kind: ClassVar[str]
    lifetime: ClassVar[timedelta]
    invalid_message: ClassVar[str]

    version: Literal[1] = 1


class OneTimeTokenService:
    """Issues and consumes one-time tokens.

    Methods that take a `secret` raise `ForbiddenError` if its token is unknown, expired, already
    used or of another kind. They raise pydantic's `ValidationError`, and keep the token, if the
    stored payload has an unknown field or version.
    """

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def issue_token(self, payload: TokenPayload) -> str:
        """Store `payload`, and return the secret that retrieves it."""
        secret = generate_token()
        token = OneTimeToken(
            digest=hash_token(secret),
            kind=payload.kind,
            content=payload.model_dump_json(),
            expires_at=self._context.now() + payload.lifetime,
        )
        self._insert_token(token)
        return secret

    def get_payload[P: TokenPayload](self, payload_type: type[P], secret: str) -> P:
        """Return the token's payload without consuming the token."""
        with self._context.database.read() as connection:
            _, payload = self._load_token(connection, payload_type, secret)
        return payload

    def consume_token[P: TokenPayload](self, payload_type: type[P], secret: str) -> P:
        """Delete the token, and return its payload."""
        _, payload = self._pop_token(payload_type, secret)
        return payload

    @contextmanager
    def consume_on_success[P: TokenPayload](
        self, payload_type: type[P], secret: str
    ) -> Iterator[P]:
        """Delete the token and yield its payload. Restore the token if the block raises."""
        token, payload = self._pop_token(payload_type, secret)
        try:
            yield payload
        except Exception:
            self._insert_token(token)
            raise

    def _insert_token(self, token: OneTimeToken) -> None:
        with self._context.database.write(_LOCK_NAME) as connection:
            one_time_tokens.insert_token(connection, token, self._context.now())

    def _pop_token[P: TokenPayload](
        self, payload_type: type[P], secret: str
    ) -> tuple[OneTimeToken, P]:
        with self._context.database.write(_LOCK_NAME) as connection:
            token, payload = self._load_token(connection, payload_type, secret)
            one_time_tokens.delete_token(connection, token.digest)
        return token, payload

    def _load_token[P: TokenPayload](
        self, connection: Connection, payload_type: type[P], secret: str
    ) -> tuple[OneTimeToken, P]:
        token = one_time_tokens.find_token(connection, hash_token(secret))
        if not token or token.kind != payload_type.kind or token.expires_at <= self._context.now():
            raise ForbiddenError(payload_type.invalid_message)
        return token, payload_type.model_validate_json(token.content, by_alias=True, by_name=False)
