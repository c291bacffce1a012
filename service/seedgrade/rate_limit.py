"""Per-process rate limits."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from seedgrade.errors import UserError

# Allows 500 students behind one IP address to check every five seconds each.
MAX_CHECKS_PER_MINUTE = 6000
MAX_SUBMISSIONS_PER_MINUTE = 600
BYTES_PER_REQUEST_WEIGHT = 16 * 1024
# A student can replace a file of the maximum size at once.
BYTES_PER_UPLOAD_WEIGHT = 128 * 1024

_MAX_BUCKETS = 100_000


def compute_request_weight(body_size: int) -> int:
    """Return the number of rate limit tokens that a request of `body_size` bytes costs."""
    return 1 + body_size // BYTES_PER_REQUEST_WEIGHT


def compute_upload_weight(file_size: int) -> int:
    """Return the number of rate limit tokens that an upload of `file_size` bytes costs."""
    return 1 + file_size // BYTES_PER_UPLOAD_WEIGHT


class RateLimitError(UserError):
    """A rate limit was exceeded; the caller may retry after `retry_after_seconds`."""

    def __init__(self, limit: str, retry_after_seconds: int) -> None:
        super().__init__(f"The limit is {limit} a minute. Try again in {retry_after_seconds} s.")
        self.retry_after_seconds = retry_after_seconds


class RateLimiter:
    """A token bucket for each key, with a capacity of `limit_per_minute` (None: unlimited)."""

    def __init__(
        self,
        limit_per_minute: int | None,
        unit_name: str,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._limit_per_minute = limit_per_minute
        self._unit_name = unit_name
        self._clock = clock
        self._buckets: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()
        self._lock = threading.Lock()

    def consume_tokens(self, key: Hashable, weight: int = 1) -> None:
        """Take `weight` tokens from the bucket of `key`.

        Raises:
            RateLimitError: The bucket holds less than one token.
        """
        limit = self._limit_per_minute
        if limit is None:
            return
        with self._lock:
            now = self._clock()
            tokens, updated_at = self._buckets.pop(key, (limit, now))
            tokens = min(limit, tokens + (now - updated_at) * limit / 60)
            self._buckets[key] = (tokens - weight if tokens >= 1 else tokens, now)
            if len(self._buckets) > _MAX_BUCKETS:
                self._buckets.popitem(last=False)
        if tokens < 1:
            raise RateLimitError(
                f"{limit:,} {self._unit_name}", math.ceil((1 - tokens) * 60 / limit)
            )
