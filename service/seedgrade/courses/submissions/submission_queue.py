"""The thread that moves submissions through the database's queue, with group commit.

A submission is committed on arrival, claimed by any process, graded in a worker, and committed
again with its grade. Whatever happens during one transaction shares the next one's disk flush.
"""

import logging
import secrets
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from itertools import batched
from pathlib import Path

from seedgrade.courses.context import ServiceContext
from seedgrade.courses.membership.accounts import AccountService
from seedgrade.courses.submissions.authentication import resolve_own_courses
from seedgrade.courses.submissions.offering_queue import OfferingQueue
from seedgrade.courses.submissions.results import Submission
from seedgrade.courses.submissions.spool import Spool
from seedgrade.courses.submissions.submission_job import SubmissionJob
from seedgrade.store import pending_submissions
from seedgrade.store.database import UnavailableError
from seedgrade.store.leases import RENEWAL_INTERVAL_SECONDS

MAX_BATCH_SIZE = 200
POLL_INTERVAL_SECONDS = 0.25
# How long a sender waits while the database or the assignment is unavailable.
OUTAGE_TIMEOUT_SECONDS = 15.0
# Limits on the submissions that are held during an outage, when none can be authenticated.
MAX_HELD_JOBS = 20_000
MAX_HELD_BYTES = 256 * 1024**2

_MAX_COMMIT_DELAY_SECONDS = 0.05
_LOCK_NAME = "submission leases"
_SPOOLED_MESSAGE = (
    "The database is unavailable. Your submission is kept, with the time that it arrived, and "
    "will be graded when the database is back."
)
_UNSTORED_MESSAGE = "The database is unavailable. Try again shortly."

logger = logging.getLogger("service.submissions")

type OfferingKey = tuple[str, str]


def _get_arrival_time(job: SubmissionJob) -> datetime:
    return job.received_at


class SubmissionQueue:
    """Stores arriving submissions, and has them graded in each student's order. Thread-safe."""

    def __init__(
        self, context: ServiceContext, accounts: AccountService, spool_directory: Path
    ) -> None:
        self._context = context
        self._accounts = accounts
        self._spool = Spool(spool_directory)
        self._lease_id = secrets.token_hex(8)
        self._condition = threading.Condition()
        self._new_jobs: list[SubmissionJob] = []
        self._due_offerings: set[OfferingKey] = set()
        self._is_serving = self._is_closing = False
        # Only the queue's thread uses the remaining attributes.
        self._offerings: dict[OfferingKey, OfferingQueue] = {}
        self._held_jobs: dict[SubmissionJob, None] = {}  # An ordered set.
        self._is_in_outage = False
        self._poll_at = self._renew_at = 0.0
        self._thread = threading.Thread(target=self._run_loop, name="submissions", daemon=True)
        self._thread.start()

    def enqueue_job(self, job: SubmissionJob) -> Future[Submission]:
        """Enqueue `job`, and return its future, which cannot be cancelled.

        Raises:
            UnavailableError: The queue is closing.
        """
        # A client that disconnects must not cancel a job that may already be committed.
        job.future.set_running_or_notify_cancel()
        with self._condition:
            if self._is_closing:
                raise UnavailableError("The service is shutting down. Try again shortly.")
            self._new_jobs.append(job)
            self._condition.notify()
        return job.future

    def start_serving(self) -> None:
        """Also take over the submissions that other processes have left, as a server does."""
        with self._condition:
            self._is_serving = True
            self._poll_at = 0.0
            self._condition.notify()

    def close(self) -> None:
        """Store every job that has arrived, and leave the ungraded ones to other processes."""
        with self._condition:
            self._is_closing = True
            self._condition.notify()
        self._thread.join()

    def _run_loop(self) -> None:
        is_closing = False
        while not is_closing:
            with self._condition:
                self._condition.wait_for(self._has_work, self._get_wait_seconds())
            self._wait_for_batch()
            with self._condition:
                jobs, self._new_jobs = self._new_jobs, []
                due_offerings, self._due_offerings = self._due_offerings, set()
                is_closing = self._is_closing
            # The previous transaction may have stored a result before its notification came.
            due_offerings &= {key for key, queue in self._offerings.items() if queue.count_graded()}
            self._run_iteration(jobs, due_offerings, may_claim=not is_closing)
        self._stop_work()

    def _wait_for_batch(self) -> None:
        """Delay the transaction until the work that is ready is twice the gradings still running.

        A transaction costs as much CPU time as a dozen submissions in it. A lone one never waits.
        """
        deadline = time.monotonic() + _MAX_COMMIT_DELAY_SECONDS
        while time.monotonic() < deadline:
            queues = self._offerings.values()
            graded_count = sum(queue.count_graded() for queue in queues)
            running_count = sum(len(queue.claimed_ids) for queue in queues) - graded_count
            if len(self._new_jobs) + graded_count >= 2 * running_count:
                return
            time.sleep(_MAX_COMMIT_DELAY_SECONDS / 10)

    def _has_work(self) -> bool:
        is_poll_due = self._needs_polling() and time.monotonic() >= self._poll_at
        return bool(self._new_jobs or self._due_offerings or self._is_closing or is_poll_due)

    def _needs_polling(self) -> bool:
        return bool(self._is_serving or self._offerings or self._held_jobs)

    def _get_wait_seconds(self) -> float | None:
        return max(0, self._poll_at - time.monotonic()) if self._needs_polling() else None

    def _run_iteration(
        self, jobs: list[SubmissionJob], due_offerings: set[OfferingKey], may_claim: bool
    ) -> None:
        is_poll_due = time.monotonic() >= self._poll_at or not may_claim
        if self._is_in_outage and not is_poll_due:
            self._hold_jobs(jobs)
            return
        if is_poll_due and self._is_serving:
            # A process that shares the directory can stop at any time, as in a rolling restart.
            self._hold_jobs(self._spool.load_jobs())
        unstored_jobs = dict.fromkeys(sorted([*self._held_jobs, *jobs], key=_get_arrival_time))
        try:
            if is_poll_due:
                due_offerings |= self._poll_database(unstored_jobs)
            self._run_transactions(unstored_jobs, due_offerings, may_claim)
            self._is_in_outage = False
        except UnavailableError:
            self._is_in_outage = True
            self._poll_at = time.monotonic() + POLL_INTERVAL_SECONDS
            self._hold_jobs(list(unstored_jobs))
            self._fail_senders(time.monotonic() - OUTAGE_TIMEOUT_SECONDS)
        except Exception:
            logger.exception("The submission queue failed.")
            self._hold_jobs(list(unstored_jobs))

    def _poll_database(self, unstored_jobs: dict[SubmissionJob, None]) -> set[OfferingKey]:
        """Renew the leases, and return the offerings that need a transaction.

        Jobs that another process has completed join `unstored_jobs`, to be answered as retries.
        """
        self._poll_at = time.monotonic() + POLL_INTERVAL_SECONDS
        self._offerings = {
            key: queue for key, queue in self._offerings.items() if not queue.is_idle
        }
        self._renew_leases()
        due_offerings = set(self._offerings) if self._is_in_outage else set()
        with self._context.database.read() as connection:
            for queue in self._offerings.values():
                unstored_jobs.update(dict.fromkeys(queue.pop_finished_waiters(connection)))
            for key in pending_submissions.list_claimable_offerings(connection, datetime.now(UTC)):
                is_own_work = self._is_serving or key in self._offerings
                if not is_own_work:
                    continue
                queue = self._get_offering_queue(key)
                if queue.can_grade(connection):
                    due_offerings.add(key)
                else:
                    queue.fail_waiters(time.monotonic() - OUTAGE_TIMEOUT_SECONDS)
        return due_offerings

    def _renew_leases(self) -> None:
        row_ids = [row_id for queue in self._offerings.values() for row_id in queue.claimed_ids]
        if row_ids and time.monotonic() >= self._renew_at:
            with self._context.database.write(_LOCK_NAME) as connection:
                now = datetime.now(UTC)
                pending_submissions.renew_leases(connection, self._lease_id, row_ids, now)
            self._renew_at = time.monotonic() + RENEWAL_INTERVAL_SECONDS

    def _run_transactions(
        self,
        unstored_jobs: dict[SubmissionJob, None],
        due_offerings: set[OfferingKey],
        may_claim: bool,
    ) -> None:
        """Run each offering's transactions, and remove the jobs from `unstored_jobs`."""
        jobs_by_offering: dict[OfferingKey, list[SubmissionJob]] = {
            key: [] for key in due_offerings
        }
        resolve_own_courses(self._context.database, unstored_jobs)
        for job in unstored_jobs:
            jobs_by_offering.setdefault((job.course_id, job.assignment_id), []).append(job)
        for key, jobs in jobs_by_offering.items():
            queue = self._get_offering_queue(key)
            for batch in list(batched(jobs, MAX_BATCH_SIZE, strict=False)) or [()]:
                try:
                    queue.run_transaction(list(batch), may_claim)
                except UnavailableError:
                    raise
                except Exception as error:  # One offering's failure must not stop the others.
                    logger.exception("The submissions to an offering could not be stored.")
                    queue.abandon_claims()
                    queue.fail_waiters()
                    for job in batch:
                        job.resolve(error)
                        self._spool.release_job(job)
                for job in batch:
                    del unstored_jobs[job]
                    self._held_jobs.pop(job, None)
                    self._spool.delete_job(job)

    def _get_offering_queue(self, key: OfferingKey) -> OfferingQueue:
        if key not in self._offerings:
            self._offerings[key] = OfferingQueue(
                self._context, self._accounts, key, self._lease_id, self._mark_due
            )
        return self._offerings[key]

    def _mark_due(self, key: OfferingKey) -> None:
        with self._condition:
            self._due_offerings.add(key)
            self._condition.notify()

    def _hold_jobs(self, jobs: list[SubmissionJob]) -> None:
        """Keep `jobs` in memory and in the spool, until the database accepts them."""
        held_bytes = sum(len(job.answers_json) for job in self._held_jobs)
        for job in jobs:
            if job in self._held_jobs:
                continue
            held_bytes += len(job.answers_json)
            if job not in self._spool:
                if len(self._held_jobs) >= MAX_HELD_JOBS or held_bytes > MAX_HELD_BYTES:
                    job.resolve(UnavailableError(_UNSTORED_MESSAGE))
                    continue
                self._spool.save_job(job)
            self._held_jobs[job] = None

    def _fail_senders(self, cutoff: float) -> None:
        """Respond to the senders queued by `cutoff`. Their submissions are kept."""
        for job in self._held_jobs:
            if job not in self._spool:
                job.resolve(UnavailableError(_UNSTORED_MESSAGE))
            elif job.queued_at <= cutoff:
                job.resolve(UnavailableError(_SPOOLED_MESSAGE))
        for queue in self._offerings.values():
            queue.fail_waiters(cutoff)

    def _stop_work(self) -> None:
        has_claims = any(queue.claimed_ids for queue in self._offerings.values())
        for queue in self._offerings.values():
            queue.abandon_claims()
        if has_claims and not self._is_in_outage:
            with suppress(UnavailableError), self._context.database.write(_LOCK_NAME) as connection:
                pending_submissions.release_leases(connection, self._lease_id)
        self._fail_senders(cutoff=time.monotonic())
