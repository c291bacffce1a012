"""This tool's signing keys. Each key is published before it is used, so LMSs can cache it."""

import secrets
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal

lazy from cryptography.hazmat.primitives.asymmetric import rsa
lazy from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from seedgrade.courses.access import Principal, require_admin
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ConflictError
from seedgrade.store.lms import signing_keys
from seedgrade.store.lms.signing_keys import SigningKey as SigningKey

MIN_PUBLICATION_PERIOD = timedelta(hours=1)
_LOCK_NAME = "lti keys"


class SigningKeyService:
    """Generates, publishes and rotates the keys that sign LTI messages."""

    def __init__(self, context: ServiceContext) -> None:
        self._context = context

    def get_published_keys(self) -> dict[str, SigningKey]:
        """Return the keys by state, current key first. The first call generates them."""
        with self._context.database.read() as connection:
            keys = signing_keys.list_keys(connection)
        if not keys:
            initial_keys = _generate_initial_keys(self._context.now())
            with self._context.database.write(_LOCK_NAME) as connection:
                if not (keys := signing_keys.list_keys(connection)):
                    signing_keys.replace_keys(connection, keys := initial_keys)
        return {key.state: key for key in keys}

    def get_current_key(self) -> SigningKey:
        """Return the key that signs messages now."""
        return self.get_published_keys()["current"]

    def rotate_keys(self, principal: Principal) -> None:
        """Make the next key current, and generate a new next key.

        The retired key stays published until the following rotation, so that recently signed
        messages can be verified. Raises `ConflictError` if the next key has been published for less
        than `MIN_PUBLICATION_PERIOD`.
        """
        require_admin(principal)
        self.get_published_keys()
        now = self._context.now()
        next_key = _generate_key("next", now)
        with self._context.database.write(_LOCK_NAME) as connection:
            keys = {key.state: key for key in signing_keys.list_keys(connection)}
            # The initial keys are published together, so the first rotation needs no delay.
            if "retired" in keys and now - keys["next"].since < MIN_PUBLICATION_PERIOD:
                raise ConflictError(
                    "The next key was published less than an hour ago, and an LMS may not have "
                    "it yet. Rotate later."
                )
            retired = replace(keys["current"], state="retired", since=now)
            current = replace(keys["next"], state="current", since=now)
            signing_keys.replace_keys(connection, [retired, current, next_key])

    def replace_all_keys(self, principal: Principal) -> None:
        """Replace every key after a leak. The keys are stored together, so they leak together."""
        require_admin(principal)
        new_keys = _generate_initial_keys(self._context.now())
        with self._context.database.write(_LOCK_NAME) as connection:
            signing_keys.replace_keys(connection, new_keys)


def _generate_initial_keys(now: datetime) -> list[SigningKey]:
    return [_generate_key("current", now), _generate_key("next", now)]


def _generate_key(state: Literal["current", "next"], now: datetime) -> SigningKey:
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    pem = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return SigningKey(secrets.token_hex(8), pem.decode(), state, now)
