"""The HTTP client for outbound requests. It limits time and size, and follows no redirects."""

import re
import threading
import time
from collections.abc import Collection
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from http.cookiejar import CookieJar, DefaultCookiePolicy
from importlib.metadata import version
from typing import Any
from urllib.parse import urljoin

from pydantic import BaseModel
from pydantic_core import from_json
lazy import httpx

from seedgrade.courses import InvalidValueError
from seedgrade.courses.lms.platforms import is_loopback, parse_origin
from seedgrade.lti.messages import parse_message, sanitize_text
from seedgrade.store.database import UnavailableError

IO_TIMEOUT_SECONDS = 10.0
TOTAL_TIMEOUT_SECONDS = 20.0
MAX_RESPONSE_BYTES = 32 * 2**20
RESPONSE_LABEL = "The LMS's response"
_REASON_PATTERN = re.compile(
    r'"(?:message|errorMessage|reason|error_description|error)"\s*:\s*"((?:[^"\\]|\\.)+)"'
)


class TransientLmsError(UnavailableError):
    """A failure that a retry may resolve. `retry_after` is the LMS's requested delay in seconds."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class PermanentLmsError(InvalidValueError):
    """A failure that would recur if the same request were retried."""


class LmsNotFoundError(PermanentLmsError):
    """The LMS returned 404."""


@dataclass(frozen=True)
class LmsResponse:
    """A fully read response, with its next page's URL and its `Retry-After` in seconds."""

    status: int
    body: bytes
    next_page: str | None
    retry_after: float

    def parse_json(self) -> Any:
        """Return the body as JSON, or raise `TransientLmsError` if it is malformed."""
        try:
            return from_json(self.body)
        except ValueError:
            raise TransientLmsError("The LMS's response is not JSON.") from None

    def parse_model[M: BaseModel](self, model: type[M]) -> M:
        """Return the JSON body as `model`, or raise `InvalidValueError` if it does not match."""
        return parse_message(model, self.parse_json(), RESPONSE_LABEL)

    def __str__(self) -> str:
        """Return the status code, with the reason if the body has one in JSON or plain text."""
        text = self.body[:4000].decode(errors="replace")
        reason_match = _REASON_PATTERN.search(text)
        if reason_match:
            text = reason_match[1]
        elif re.match(r"\s*[<{[]", text):  # HTML, or JSON without a reason.
            text = ""
        reason = sanitize_text(text)
        return f"{self.status} ({reason})" if reason else str(self.status)

    def raise_for_status(self) -> LmsResponse:
        """Return the response if its status is 2xx.

        Raises `TransientLmsError` for throttling, 408 and 5xx, and `PermanentLmsError` otherwise.
        """
        if 200 <= self.status < 300:
            return self
        # Older versions of Canvas throttle with a 403.
        if self.status == 429 or (self.status == 403 and b"Rate Limit Exceeded" in self.body):
            raise TransientLmsError(f"The LMS returned {self}.", max(self.retry_after, 1))
        if self.status >= 500 or self.status == 408:
            raise TransientLmsError(f"The LMS returned {self}.", self.retry_after)
        if self.status == 404:
            raise LmsNotFoundError(f"The LMS returned {self}.")
        raise PermanentLmsError(f"The LMS returned {self}.")


def _parse_retry_after(header: str) -> float:
    """Return the delay in seconds that a `Retry-After` header requests, as a count or a date."""
    if re.fullmatch("[0-9]{1,9}", header):
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError, OverflowError:
        return 0.0


class LmsHttpClient:
    """A thread-safe HTTP client that sends requests only to allow-listed origins."""

    def __init__(self) -> None:
        self._clients: dict[bool, httpx.Client] = {}
        self._lock = threading.Lock()
        self.stopping = False

    def send_request(
        self, allowed_origins: Collection[str], method: str, url: str, **request_options: Any
    ) -> LmsResponse:
        """Send a request, passing `request_options` to httpx, and read the whole response.

        Raises `PermanentLmsError` if the origin of `url` is not in `allowed_origins` or the body
        exceeds `MAX_RESPONSE_BYTES`, and `TransientLmsError` on a timeout, a network error or
        shutdown.
        """
        origin = parse_origin(url)
        if origin not in allowed_origins:
            raise PermanentLmsError(
                f"{origin} is not a registered address of this LMS. "
                "The admin can add it with `seedgrade lti change --origin`."
            )
        if self.stopping:
            raise TransientLmsError("This service was stopping.")
        deadline = time.monotonic() + TOTAL_TIMEOUT_SECONDS
        body = bytearray()
        try:
            client = self._get_client(is_loopback(url))
            with client.stream(
                method, url, timeout=IO_TIMEOUT_SECONDS, **request_options
            ) as response:
                for chunk in response.iter_raw():
                    body += chunk
                    if len(body) > MAX_RESPONSE_BYTES:
                        raise PermanentLmsError(
                            f"The LMS's response is over {MAX_RESPONSE_BYTES // 2**20} MiB."
                        )
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout(f"the response took over {TOTAL_TIMEOUT_SECONDS} s")
        except httpx.TimeoutException:
            raise TransientLmsError(f"{origin} did not respond in time.") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise TransientLmsError(
                f"{origin} can't be reached: {sanitize_text(str(error))}."
            ) from None
        next_link = response.links.get("next", {}).get("url")
        next_page = next_link and urljoin(url, next_link)
        retry_after = _parse_retry_after(response.headers.get("retry-after", ""))
        return LmsResponse(response.status_code, bytes(body), next_page, retry_after)

    def close(self) -> None:
        """Close all pooled connections."""
        for client in self._clients.values():
            client.close()

    def _get_client(self, for_loopback: bool) -> httpx.Client:
        with self._lock:
            if for_loopback not in self._clients:
                self._clients[for_loopback] = httpx.Client(
                    headers={
                        "User-Agent": f"seedgrade/{version('seedgrade')}",
                        "Accept-Encoding": "identity",
                    },
                    # Different schools can share a host, so no cookies are stored.
                    cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
                    # Bypass proxies for loopback URLs, which a proxy would resolve to itself.
                    trust_env=not for_loopback,
                )
            return self._clients[for_loopback]
