"""The threads that claim and run background jobs."""

import logging
import secrets
import threading
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import TypeAdapter

from seedgrade.catalog import BrokenAssignmentError
from seedgrade.courses.access import Principal
from seedgrade.courses.jobs.job_types import JOB_TYPES, JobInterruptedError, JobRun
from seedgrade.errors import UserError
from seedgrade.store import jobs
from seedgrade.store.database import Database, UnavailableError
from seedgrade.store.jobs import JobRow
lazy from seedgrade.courses.services import CourseServices

POLL_INTERVAL_SECONDS = 0.5
MAX_RUNNING_JOBS = 4
# A job that keeps ending its process must not do so forever.
MAX_START_COUNT = 5
LOCK_NAME = "jobs"
PRINCIPAL_ADAPTER = TypeAdapter(Principal)

logger = logging.getLogger("service.jobs")


class JobRunner:
    """Runs each claimed job in a thread, while another renews the leases. Thread-safe.

    Attributes:
        job_finished: Notified whenever a job in this process ends.
    """

    def __init__(self, services: CourseServices, database: Database) -> None:
        self._services = services
        self._database = database
        self._lease_id = secrets.token_hex(8)
        self._runs: dict[str, JobRun] = {}
        self._requested_ids: set[str] = set()
        self._is_serving = self.is_closing = False
        self._wake_event = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name="jobs", daemon=True)
        self._start_lock = threading.Lock()
        self.job_finished = threading.Condition()

    def request_job(self, job_id: str) -> None:
        """Run a job in this process, unless another claims it first."""
        self._requested_ids.add(job_id)
        self._wake_thread()

    def start_serving(self) -> None:
        """Also run the jobs that other processes have left."""
        self._is_serving = True
        self._wake_thread()

    def abandon_job(self, job_id: str) -> None:
        """Fail a job that this process is running, so that no other process resumes it."""
        if run := self._runs.get(job_id):
            run.is_interrupted = True
            self._finish_job(job_id, error=UserError("The command was interrupted."))

    def close(self) -> None:
        """Interrupt the running jobs, and leave them to other processes."""
        self.is_closing = True
        self._wake_event.set()
        if self._thread.is_alive():
            self._thread.join()
        if runs := list(self._runs.values()):
            for run in runs:
                run.is_interrupted = True
            with suppress(UnavailableError), self._database.write(LOCK_NAME) as connection:
                jobs.release_leases(connection, self._lease_id)

    def _wake_thread(self) -> None:
        with self._start_lock:
            if self._thread.ident is None:
                self._thread.start()
        self._wake_event.set()

    def _run_loop(self) -> None:
        while not self.is_closing:
            try:
                self._save_progress()
                self._claim_jobs()
            except UnavailableError:
                pass  # The jobs stay in the database until it recovers.
            except Exception:
                logger.exception("The job runner failed.")
            self._wake_event.wait(POLL_INTERVAL_SECONDS)
            self._wake_event.clear()

    def _save_progress(self) -> None:
        if not self._runs:
            return
        with self._database.write(LOCK_NAME) as connection:
            now = datetime.now(UTC)
            for job_id, run in list(self._runs.items()):
                if not jobs.save_progress(connection, job_id, self._lease_id, *run.progress, now):
                    run.is_interrupted = True

    def _claim_jobs(self) -> None:
        with self._database.read() as connection:
            job_ids = set(jobs.list_claimable_ids(connection, list(JOB_TYPES), datetime.now(UTC)))
        job_ids -= self._runs.copy().keys()
        if not self._is_serving:
            job_ids &= self._requested_ids
        limit = MAX_RUNNING_JOBS - len(self._runs)
        if not job_ids or limit <= 0:
            return
        with self._database.write(LOCK_NAME) as connection:
            rows = jobs.claim_jobs(connection, job_ids, self._lease_id, limit, datetime.now(UTC))
        for row in rows:
            principal = PRINCIPAL_ADAPTER.validate_json(row.principal)
            self._runs[row.id] = JobRun(self._services, principal, row.course, row.assignment)
            threading.Thread(target=self._run_job, args=[row], name=row.kind, daemon=True).start()

    def _run_job(self, row: JobRow) -> None:
        try:
            # If the result isn't stored, the job runs again when its lease expires.
            with suppress(JobInterruptedError, UnavailableError):
                self._call_handler(row)
        finally:
            del self._runs[row.id]
            self._wake_event.set()
            with self.job_finished:
                self.job_finished.notify_all()

    def _call_handler(self, row: JobRow) -> None:
        job_type = JOB_TYPES[row.kind]
        try:
            if row.start_count > MAX_START_COUNT:
                raise UserError(f"This was interrupted {MAX_START_COUNT} times. Start it again.")
            arguments = job_type.arguments_codec.load(row.arguments)
            result = job_type.result_codec.dump(job_type.handler(self._runs[row.id], arguments))
        except JobInterruptedError, UnavailableError:
            raise
        except Exception as error:
            if isinstance(error, BrokenAssignmentError) or not isinstance(error, UserError):
                # Its text can quote the solution or a student's answers.
                logger.exception("The job %s failed.", row.id)
                error = UnavailableError(f"This failed. The log has the cause, under {row.id}.")
            self._finish_job(row.id, error=error)
        else:
            self._finish_job(row.id, result)

    def _finish_job(
        self, job_id: str, result: str | None = None, error: Exception | None = None
    ) -> None:
        details = (type(error).__name__, str(error)) if error else (None, None)
        with self._database.write(LOCK_NAME) as connection:
            jobs.finish_job(connection, job_id, self._lease_id, datetime.now(UTC), result, *details)
