"""The client for a platform's LTI services, with access tokens cached for each registration."""

import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from seedgrade.courses import InvalidValueError
from seedgrade.courses.lms.platforms import Platform, get_allowed_origins
from seedgrade.courses.lms.signing_keys import SigningKeyService
from seedgrade.json_codec import dump_json
from seedgrade.lti.messages import AccessToken
from seedgrade.lti.outbound.http_client import (
    LmsHttpClient,
    LmsResponse,
    PermanentLmsError,
    TransientLmsError,
)
from seedgrade.lti.signing import sign_jwt

MAX_PAGES = 2000
# GET is idempotent and is retried immediately, so that one failed page does not fail a roster.
MAX_GET_ATTEMPTS = 3
_CLIENT_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"


@dataclass
class _CachedToken:
    token: str = field(default="", repr=False)
    expires_at: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class LtiServiceClient(LmsHttpClient):
    """Sends requests that are authorized with OAuth 2 client credentials."""

    def __init__(self, signing_keys: SigningKeyService) -> None:
        super().__init__()
        self._signing_keys = signing_keys
        self._cached_tokens: dict[tuple[int, str, str], _CachedToken] = defaultdict(_CachedToken)

    def get(self, platform: Platform, scope: str, url: str, media_type: str) -> LmsResponse:
        """Send a GET request, retrying transient failures unless the LMS requests a delay.

        Raises `TransientLmsError` or `PermanentLmsError` unless the final status is 2xx.
        """
        attempt_count = 1
        while True:
            try:
                return self._send_with_token(
                    platform, scope, "GET", url, {"Accept": media_type}
                ).raise_for_status()
            except TransientLmsError as error:
                if attempt_count == MAX_GET_ATTEMPTS or error.retry_after:
                    raise
                time.sleep(0.1 * attempt_count)
                attempt_count += 1

    def iter_pages(
        self, platform: Platform, scope: str, url: str, media_type: str
    ) -> Iterator[LmsResponse]:
        """Yield the response for `url` and for each page that its `Link` headers lead to."""
        seen_urls: set[str] = set()
        page_url: str | None = url
        while page_url:
            if page_url in seen_urls or len(seen_urls) == MAX_PAGES:
                raise PermanentLmsError(
                    f"The LMS's pagination repeats a page or exceeds {MAX_PAGES:,} pages."
                )
            seen_urls.add(page_url)
            response = self.get(platform, scope, page_url, media_type)
            yield response
            page_url = response.next_page

    def post(
        self, platform: Platform, scope: str, url: str, media_type: str, body: object
    ) -> LmsResponse:
        """Send `body` as JSON, and return the response without checking its status."""
        headers = {"Content-Type": media_type}
        return self._send_with_token(platform, scope, "POST", url, headers, dump_json(body))

    def delete(self, platform: Platform, scope: str, url: str) -> None:
        """Send a DELETE request, and raise unless its status is 2xx."""
        self._send_with_token(platform, scope, "DELETE", url, {}).raise_for_status()

    def _send_with_token(
        self,
        platform: Platform,
        scope: str,
        method: str,
        url: str,
        headers: dict[str, str],
        body: bytes | None = None,
    ) -> LmsResponse:
        """Send a request with an access token. After a 401, retry once with a new token."""
        token = None
        for _ in range(2):
            token = self._get_access_token(platform, scope, rejected_token=token)
            response = self.send_request(
                get_allowed_origins(platform),
                method,
                url,
                headers=headers | {"Authorization": f"Bearer {token}"},
                content=body,
            )
            if response.status != 401:
                break
        return response

    def _get_access_token(self, platform: Platform, scope: str, rejected_token: str | None) -> str:
        cached = self._cached_tokens[platform.id, platform.token_url, scope]
        with cached.lock:
            if cached.token == rejected_token or time.monotonic() >= cached.expires_at:
                cached.expires_at = 0
                access_token = self._request_access_token(platform, scope)
                cached.token = access_token.access_token
                cached.expires_at = time.monotonic() + 0.9 * access_token.expires_in
            return cached.token

    def _request_access_token(self, platform: Platform, scope: str) -> AccessToken:
        assertion = {
            "iss": platform.client_id,
            "sub": platform.client_id,
            "aud": platform.audience or platform.token_url,
            "jti": secrets.token_urlsafe(16),
        }
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": _CLIENT_ASSERTION_TYPE,
            "client_assertion": sign_jwt(self._signing_keys.get_current_key(), assertion),
            "scope": scope,
        }
        response = self.send_request(
            get_allowed_origins(platform), "POST", platform.token_url, data=form
        )
        try:
            return response.raise_for_status().parse_model(AccessToken)
        except InvalidValueError:
            # The cause is the registration and not one grade, so grades are retried, not parked.
            raise TransientLmsError(
                f"The LMS gave no access token, and returned {response}. Its admin should check "
                "that it has this tool's current public key, and that the tool's services are on."
            ) from None
