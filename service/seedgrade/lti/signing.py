"""Signing of this tool's JWTs, and export of its public keys as a key set or as PEM."""

import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

lazy import jwt
lazy from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
lazy from cryptography.hazmat.primitives.serialization import (
    Encoding,
    PublicFormat,
    load_pem_private_key,
)
lazy from jwt.algorithms import RSAAlgorithm

from seedgrade.courses.lms.signing_keys import SigningKey

# `iat` is backdated, because Moodle allows no leeway if its clock is behind this server's.
BACKDATED_SECONDS = 10
JWT_LIFETIME_SECONDS = 300


def sign_jwt(key: SigningKey, claims: dict[str, Any]) -> str:
    """Return `claims`, with `iat` and `exp` added, as a JWT signed with RS256."""
    now = int(time.time())
    time_claims = {"iat": now - BACKDATED_SECONDS, "exp": now + JWT_LIFETIME_SECONDS}
    return jwt.encode(
        claims | time_claims,
        jwt.Key.load(_load_private_key(key.pem), "RS256"),
        "RS256",
        {"kid": key.id},
    )


def build_key_set(keys: Iterable[SigningKey]) -> dict[str, Any]:
    """Return the public parts of `keys` as a JSON Web Key Set."""

    def build_jwk(key: SigningKey) -> dict[str, Any]:
        jwk = RSAAlgorithm.to_jwk(_load_private_key(key.pem).public_key(), as_dict=True)
        numbers = {"n": jwk["n"], "e": jwk["e"]}
        return {"kty": "RSA", "alg": "RS256", "use": "sig", "kid": key.id, **numbers}

    return {"keys": [build_jwk(key) for key in keys]}


def export_public_pem(key: SigningKey) -> str:
    """Return the public part of `key` in PEM format."""
    public_key = _load_private_key(key.pem).public_key()
    return public_key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode()


@lru_cache(maxsize=8)
def _load_private_key(pem: str) -> RSAPrivateKey:
    key = load_pem_private_key(pem.encode(), None)
    assert isinstance(key, RSAPrivateKey)
    return key
