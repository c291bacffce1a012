"""Files that keep submissions, with their arrival times, while the database is unavailable."""

import logging
import os
import uuid
from dataclasses import dataclass, fields
from datetime import datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from seedgrade.courses.access import Principal
from seedgrade.courses.submissions.submission_job import (
    SubmissionJob,
    SubmissionOptions,
    TokenDigest,
)

logger = logging.getLogger("service.submissions")


@dataclass
class _SpooledJob:
    course_id: str
    assignment_id: str
    sender: Principal | TokenDigest | str
    answers_json: str
    received_at: datetime
    sent_at: datetime | None
    idempotency_key: str
    recorded_by: str | None
    options: SubmissionOptions


_ADAPTER = TypeAdapter(_SpooledJob)


def write_spool_file(directory: Path, content: bytes) -> Path:
    """Write `content` atomically and durably to a new file, whose name sorts by time.

    Raises:
        OSError: It can't be written.
    """
    for missing_directory in reversed([directory, *directory.parents]):
        if not missing_directory.exists():
            missing_directory.mkdir(mode=0o700, exist_ok=True)
            _sync_directory(missing_directory.parent)
    partial_path = directory / f"{uuid.uuid7()}.partial"
    try:
        with partial_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        path = partial_path.replace(partial_path.with_suffix(".json"))
    finally:
        partial_path.unlink(missing_ok=True)
    _sync_directory(directory)
    return path


def _sync_directory(directory: Path) -> None:
    """Make the directory's entries survive a power failure. Windows has no call for it."""
    if os.name == "posix":
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class Spool:
    """A directory with one file for each submission. Several processes may share it."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._paths: dict[SubmissionJob, Path] = {}
        self._failed_paths: set[Path] = set()

    def __contains__(self, job: SubmissionJob) -> bool:
        return job in self._paths

    def save_job(self, job: SubmissionJob) -> None:
        """Write `job` durably, or log why that failed."""
        spooled = _SpooledJob(*(getattr(job, field.name) for field in fields(_SpooledJob)))
        if job.token is not None:
            spooled.sender = TokenDigest(job.token_digest)
        try:
            self._paths[job] = write_spool_file(self._directory, _ADAPTER.dump_json(spooled))
        except OSError as error:
            logger.error("A submission is held only in memory: %s", error)

    def load_jobs(self) -> list[SubmissionJob]:
        """Return the jobs that other processes wrote and this one has not loaded, oldest first."""
        jobs = []
        known_paths = self._failed_paths.union(self._paths.values())
        for path in sorted({*self._directory.glob("*.json")} - known_paths):
            try:
                job = SubmissionJob(**vars(_ADAPTER.validate_json(path.read_bytes())))
            except FileNotFoundError:
                continue  # Another process has just stored it.
            except OSError, ValidationError:
                logger.error("The spooled submission %s is unreadable.", path)
                self._failed_paths.add(path)
                continue
            self._paths[job] = path
            jobs.append(job)
        return jobs

    def release_job(self, job: SubmissionJob) -> None:
        """Stop tracking `job`, and keep its file, if it has one, for another process."""
        if path := self._paths.pop(job, None):
            self._failed_paths.add(path)

    def delete_job(self, job: SubmissionJob) -> None:
        """Delete the file of `job`, if it has one."""
        if path := self._paths.pop(job, None):
            path.unlink(missing_ok=True)
