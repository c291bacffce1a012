"""The background thread that sends the outbox's grades. Each server process runs one."""

import logging
import secrets
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from seedgrade.courses.lms import LmsServices
from seedgrade.courses.lms.deliveries import DeliveryJob
from seedgrade.lti.outbound.http_client import TransientLmsError
from seedgrade.lti.outbound.scores import ScorePublisher
from seedgrade.lti.outbound.service_client import LtiServiceClient
from seedgrade.store.database import UnavailableError
from seedgrade.store.leases import RENEWAL_INTERVAL_SECONDS

POLL_INTERVAL_SECONDS = 0.5
MAX_REQUESTS_PER_PLATFORM = 4
MAX_CONCURRENT_REQUESTS = 32
FAILURES_BEFORE_PAUSE = 12
MAX_PAUSE_SECONDS = 5.0
MAX_THROTTLE_SECONDS = 300.0

logger = logging.getLogger("service.lti")


@dataclass
class _BackoffState:
    """Backoff for one platform.

    Each delivery also backs off individually. This prevents a whole class's retries from reaching a
    failing LMS at once.
    """

    failure_count: int = 0
    paused_until: float = 0

    def record_result(self, error: TransientLmsError | None) -> None:
        self.failure_count = self.failure_count + 1 if error else 0
        if error:
            backoff_seconds = min(
                (self.failure_count - FAILURES_BEFORE_PAUSE) / 4, MAX_PAUSE_SECONDS
            )
            pause_seconds = max(backoff_seconds, min(error.retry_after, MAX_THROTTLE_SECONDS))
            self.paused_until = max(self.paused_until, time.monotonic() + pause_seconds)


class OutboxWorker:
    """Polls the outbox, and sends due grades from a thread pool while renewing their leases."""

    def __init__(self, lms: LmsServices, client: LtiServiceClient) -> None:
        self._lms = lms
        self._client = client
        self._backoff_states: dict[int, _BackoffState] = defaultdict(_BackoffState)
        self._in_flight: dict[Future[TransientLmsError | None], tuple[int, DeliveryJob]] = {}
        self._renew_at = 0.0
        self._wake_event = threading.Event()
        self._stopping = False
        self._pool = ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS, "grades-to-lms")
        self._thread = threading.Thread(target=self._run_loop, name="outbox", daemon=True)

    def start(self) -> None:
        """Start the polling thread."""
        self._thread.start()

    def stop(self) -> None:
        """Wait for the requests in flight, then stop. Unsent grades stay in the outbox."""
        self._stopping = True
        self._wake_event.set()
        self._thread.join()
        self._pool.shutdown()

    def _run_loop(self) -> None:
        while self._in_flight or not self._stopping:
            self._wake_event.wait(POLL_INTERVAL_SECONDS)
            self._wake_event.clear()
            try:
                self._collect_results()
                self._renew_leases()
                if not self._stopping:
                    self._dispatch_jobs()
            except UnavailableError:
                pass  # The database is unavailable. The rows stay queued until it recovers.
            except Exception:
                logger.exception("The outbox worker failed.")

    def _collect_results(self) -> None:
        for future in [future for future in self._in_flight if future.done()]:
            platform_id, job = self._in_flight.pop(future)
            try:
                self._backoff_states[platform_id].record_result(future.result())
            except UnavailableError:
                pass  # The result was not stored, so the grade is resent when its lease expires.
            except Exception:
                logger.exception("A grade could not be sent.")
                self._lms.deliveries.schedule_retry(
                    job.delivery, "An internal error occurred. See the server's log."
                )

    def _renew_leases(self) -> None:
        now = time.monotonic()
        if self._in_flight and now < self._renew_at:
            return
        self._renew_at = now + RENEWAL_INTERVAL_SECONDS
        if self._in_flight:
            self._lms.deliveries.renew_leases([job.delivery for _, job in self._in_flight.values()])

    def _dispatch_jobs(self) -> None:
        request_counts = Counter(platform_id for platform_id, _ in self._in_flight.values())
        for platform_id in self._lms.deliveries.list_due_platform_ids():
            free_slots = min(
                MAX_REQUESTS_PER_PLATFORM - request_counts[platform_id],
                MAX_CONCURRENT_REQUESTS - len(self._in_flight),
            )
            if (
                free_slots > 0
                and time.monotonic() >= self._backoff_states[platform_id].paused_until
            ):
                publisher = ScorePublisher(
                    self._lms, self._client, self._lms.platforms.get_platform(platform_id)
                )
                for job in self._lms.deliveries.claim_jobs(
                    platform_id, free_slots, secrets.token_hex(8)
                ):
                    future = self._pool.submit(publisher.publish_score, job)
                    self._in_flight[future] = platform_id, job
                    future.add_done_callback(lambda _: self._wake_event.set())
