"""Starting background jobs, and reading their progress and results."""

import math
import secrets
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal

from seedgrade.courses.access import Principal, require_staff
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.errors import ConflictError, ForbiddenError, NotFoundError
from seedgrade.courses.jobs.job_runner import LOCK_NAME, PRINCIPAL_ADAPTER, JobRunner
from seedgrade.courses.jobs.job_types import JOB_TYPES, JobType
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.progress import ProgressHandler, ignore_progress
from seedgrade.courses.validation import is_valid_name
from seedgrade.errors import UserError
from seedgrade.store import jobs
from seedgrade.store.database import UnavailableError
from seedgrade.store.jobs import JobRow

RESULT_LIFETIME = timedelta(days=1)
_WAIT_INTERVAL_SECONDS = 0.2
_ERROR_TYPES = {
    error_type.__name__: error_type
    for error_type in (ConflictError, ForbiddenError, NotFoundError, UnavailableError)
}

JobState = Literal["queued", "running", "done", "failed"]


@dataclass(frozen=True)
class Job:
    """A background job that has finished `done` of `total` steps. `total` is 0 until known."""

    id: str
    assignment: str
    kind: str
    title: str
    state: JobState
    done: int
    total: int
    error: str | None

    @property
    def is_finished(self) -> bool:
        """Whether the job has a result or an error."""
        return self.state in ("done", "failed")


class JobService:
    """Runs long operations in the background. Every method requires staff access."""

    def __init__(self, context: ServiceContext, runner: JobRunner) -> None:
        self._context = context
        self._runner = runner

    def start_job[Arguments, Result](
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        job_type: JobType[Arguments, Result],
        arguments: Arguments,
    ) -> Job:
        """Commit a job and start it, or return the principal's identical unfinished job."""
        require_staff(principal, course_id)
        now = datetime.now(UTC)
        row = JobRow(
            id=secrets.token_hex(8),
            course=course_id,
            assignment=assignment_id,
            kind=job_type.kind,
            principal=PRINCIPAL_ADAPTER.dump_json(replace(principal, token_digest=None)).decode(),
            arguments=job_type.arguments_codec.dump(arguments),
            created_at=now,
        )
        with self._context.database.write(LOCK_NAME) as connection:
            get_offering_config(connection, course_id, assignment_id)
            jobs.delete_finished_jobs(connection, before=now - RESULT_LIFETIME)
            if duplicate_id := jobs.find_duplicate_id(connection, row):
                row.id = duplicate_id
            else:
                jobs.insert_job(connection, row)
        self._runner.request_job(row.id)
        return _build_job(row)

    def get_job(self, principal: Principal, course_id: str, job_id: str) -> Job:
        """Return a job's progress, or raise NotFoundError."""
        return _build_job(self._get_row(principal, course_id, job_id))

    def list_unfinished_jobs(
        self, principal: Principal, course_id: str, assignment_id: str
    ) -> list[Job]:
        """Return an offering's queued and running jobs, oldest first."""
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            get_offering_config(connection, course_id, assignment_id)
            job_ids = jobs.list_unfinished_ids(connection, course_id, assignment_id)
        return [self.get_job(principal, course_id, job_id) for job_id in job_ids]

    def wait_for_job(
        self,
        principal: Principal,
        course_id: str,
        job_id: str,
        timeout_seconds: float = math.inf,
        on_progress: ProgressHandler = ignore_progress,
    ) -> Job:
        """Block until a job finishes or `timeout_seconds` have passed, and return it.

        Raises:
            UnavailableError: The service is shutting down. The job continues after the restart.
        """
        deadline = time.monotonic() + timeout_seconds
        while True:
            job = self.get_job(principal, course_id, job_id)
            on_progress(job.done, job.total)
            if job.is_finished or time.monotonic() >= deadline:
                return job
            if self._runner.is_closing:
                raise UnavailableError(f"The service is restarting. Job {job_id} will continue.")
            with self._runner.job_finished:
                self._runner.job_finished.wait(_WAIT_INTERVAL_SECONDS)

    def wait_for_result[Arguments, Result](
        self,
        principal: Principal,
        course_id: str,
        job_id: str,
        job_type: JobType[Arguments, Result],
        on_progress: ProgressHandler = ignore_progress,
    ) -> Result:
        """Block until a job of `job_type` finishes, and return its result or raise its error."""
        self.wait_for_job(principal, course_id, job_id, on_progress=on_progress)
        row = self._get_row(principal, course_id, job_id)
        if row.kind != job_type.kind:
            raise NotFoundError(f"Job {job_id} is a {row.kind} job, not a {job_type.kind} job.")
        if row.result is None:
            raise _ERROR_TYPES.get(row.error_type or "", UserError)(row.error)
        return job_type.result_codec.load(row.result)

    def run_job[Arguments, Result](
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        job_type: JobType[Arguments, Result],
        arguments: Arguments,
        on_progress: ProgressHandler = ignore_progress,
    ) -> Result:
        """Start a job and wait for its result. KeyboardInterrupt ends the job too."""
        job = self.start_job(principal, course_id, assignment_id, job_type, arguments)
        try:
            return self.wait_for_result(principal, course_id, job.id, job_type, on_progress)
        except KeyboardInterrupt:
            self._runner.abandon_job(job.id)
            raise

    def _get_row(self, principal: Principal, course_id: str, job_id: str) -> JobRow:
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            row = jobs.find_job(connection, course_id, job_id) if is_valid_name(job_id) else None
        if row is None:
            raise NotFoundError(f"There is no job {job_id[:100]!r}. Results are kept for a day.")
        return row


def _build_job(row: JobRow) -> Job:
    state: JobState = "running" if row.start_count else "queued"
    if row.finished_at:
        state = "failed" if row.result is None else "done"
    title = JOB_TYPES[row.kind].title if row.kind in JOB_TYPES else row.kind
    return Job(row.id, row.assignment, row.kind, title, state, row.done, row.total, row.error)
