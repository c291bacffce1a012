"""Verification of a launch's ID token: signature, issuer, audience, times and nonce."""

import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

lazy import jwt

from seedgrade.courses import ForbiddenError
from seedgrade.courses.lms.platforms import Platform, get_allowed_origins
from seedgrade.errors import UserError
from seedgrade.lti.outbound.http_client import LmsHttpClient, TransientLmsError

KEY_SET_TTL_SECONDS = 3600
FETCH_RETRY_SECONDS = 60
MAX_FETCHES_PER_MINUTE = 10
LEEWAY_SECONDS = 5
# How far the LMS's clock may be ahead. The token's `exp` limits how far it may be behind.
MAX_CLOCK_SKEW_SECONDS = 60
MAX_TOKEN_AGE_SECONDS = 900


@dataclass
class _CachedKeySet:
    keys: dict[str, Any] = field(default_factory=dict)
    expires_at: float = 0
    fetched_at: float = 0
    fetch_times: deque[float] = field(default_factory=lambda: deque(maxlen=MAX_FETCHES_PER_MINUTE))
    error_message: str = ""
    lock: threading.Lock = field(default_factory=threading.Lock)


class IdTokenVerifier:
    """Verifies ID tokens against each platform's key set, which it fetches and caches."""

    def __init__(self, client: LmsHttpClient) -> None:
        self._client = client
        self._key_sets: dict[tuple[int, str], _CachedKeySet] = defaultdict(_CachedKeySet)

    def verify_token(self, platform: Platform, token: str, nonce: str) -> dict[str, Any]:
        """Return the claims of `token`, which must be signed by `platform` and contain `nonce`.

        Raises `ForbiddenError` if the token is invalid, and `TransientLmsError` if the platform's
        key set cannot be fetched.
        """
        try:
            kid = jwt.get_unverified_header(token).get("kid")
            if not kid:
                raise ForbiddenError("The launch does not say which key signed it: it has no kid.")
            claims: dict[str, Any] = jwt.decode(
                token,
                jwt.PyJWK(self._get_public_key(platform, kid), "RS256"),
                algorithms=["RS256"],
                audience=platform.client_id,
                issuer=platform.issuer,
                leeway=LEEWAY_SECONDS,
                options={"require": ["exp", "iat"], "verify_iat": False, "verify_sub": False},
            )
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError) as error:
            raise ForbiddenError(
                f"The launch is not valid. {str(error)[:200].rstrip('.')}."
            ) from None
        _validate_claims(claims, platform.client_id, nonce)
        return claims

    def _get_public_key(self, platform: Platform, kid: str) -> dict[str, Any]:
        key_set = self._key_sets[platform.id, platform.keys_url]
        now = time.monotonic()
        if kid not in key_set.keys or now >= key_set.expires_at:
            with key_set.lock:
                if key_set.fetched_at < now:  # Otherwise another thread has just fetched it.
                    self._fetch_key_set(platform, key_set)
        if kid in key_set.keys:
            return dict(key_set.keys[kid])
        if key_set.error_message:
            raise TransientLmsError(
                f"The LMS's public keys can't be fetched. {key_set.error_message}"
            )
        raise ForbiddenError("The launch was signed with a key that the LMS does not publish.")

    def _fetch_key_set(self, platform: Platform, key_set: _CachedKeySet) -> None:
        """Refresh `key_set`, keeping its previous keys on failure.

        Fetches are rate limited, because any client can trigger one by sending an unknown `kid`.
        """
        now = time.monotonic()
        if len(key_set.fetch_times) == MAX_FETCHES_PER_MINUTE and now - key_set.fetch_times[0] < 60:
            return
        key_set.fetch_times.append(now)
        try:
            response = self._client.send_request(
                get_allowed_origins(platform), "GET", platform.keys_url
            )
            keys = response.raise_for_status().parse_json()["keys"]
            key_set.keys = {key["kid"]: key for key in keys if "kid" in key}
            key_set.expires_at, key_set.error_message = now + KEY_SET_TTL_SECONDS, ""
        except (UserError, LookupError, TypeError) as error:
            key_set.error_message = (
                str(error) if isinstance(error, UserError) else "The response is not a key set."
            )
            key_set.expires_at = time.monotonic() + FETCH_RETRY_SECONDS
        key_set.fetched_at = time.monotonic()


def _validate_claims(claims: dict[str, Any], client_id: str, nonce: str) -> None:
    """Check `azp`, `iat` and `nonce`, which `jwt.decode` has not checked."""
    has_multiple_audiences = isinstance(claims["aud"], list) and len(claims["aud"]) > 1
    if (has_multiple_audiences or "azp" in claims) and claims.get("azp") != client_id:
        raise ForbiddenError("The launch is meant for another tool: its azp is not this client id.")
    now, issued_at = time.time(), claims["iat"]
    if not (
        isinstance(issued_at, int | float)
        and now - MAX_TOKEN_AGE_SECONDS < issued_at < now + MAX_CLOCK_SKEW_SECONDS
    ):
        raise ForbiddenError("The launch's iat is not a recent time. Check both servers' clocks.")
    if claims.get("nonce") != nonce:
        raise ForbiddenError("The launch belongs to another login: its nonce is wrong.")
