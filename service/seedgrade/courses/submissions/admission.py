"""Admission and storage of arriving submissions. Nothing here runs an author's code."""

from collections.abc import Mapping
from copy import copy
from dataclasses import fields, make_dataclass
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from pydantic_core import from_json

from seedgrade.courses.domain.datetimes import format_datetime
from seedgrade.courses.domain.grade_state import GradeState
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import (
    ConflictError,
    NotFoundError,
)
from seedgrade.courses.offerings.config_history import find_past_configs
from seedgrade.courses.student_files import confirm_document
from seedgrade.courses.submissions.results import Submission
from seedgrade.courses.submissions.submission_job import (
    SUBMISSION_OPTIONS_ADAPTER,
    SubmissionJob,
)
from seedgrade.errors import UserError
from seedgrade.store import grade_records, pending_submissions, submissions
from seedgrade.store.database import Connection
from seedgrade.store.grade_records import GradeRecordRow
from seedgrade.store.pending_submissions import PendingRow
from seedgrade.store.submissions import SubmissionRow

# No deadline depends on `parts`, which is most of the time that parsing a grade state takes.
_STATE_WITHOUT_PARTS = TypeAdapter[Any](
    make_dataclass(
        "StateWithoutParts",
        [
            (field.name, field.type, copy(field))
            for field in fields(GradeState)
            if field.name != "parts"
        ],
    )
)


def admit_jobs(
    connection: Connection,
    config: OfferingConfig,
    student_ids: Mapping[SubmissionJob, str],
    now: datetime,
) -> dict[SubmissionJob, Submission | Exception | None]:
    """Store each acceptable job as a pending submission. The caller holds the course's lock.

    Deadlines and the release apply here and never later, so waiting can't make a submission late.

    Returns:
        For each job: None if it is pending, the graded submission that it repeats, or the error
        that rejects it.
    """
    if not student_ids:
        return {}
    course_id, assignment_id, students = config.course, config.assignment, {*student_ids.values()}
    keys = {(student_id, job.idempotency_key) for job, student_id in student_ids.items()}
    known_rows: dict[tuple[str, str | None], PendingRow | SubmissionRow] = {
        (row.student, row.idempotency_key): row
        for rows in (
            pending_submissions.list_rows(connection, course_id, assignment_id, students),
            submissions.list_by_idempotency_keys(connection, course_id, assignment_id, keys),
        )
        for row in rows
    }
    grade_rows = grade_records.select_records(connection, course_id, assignment_id, students)
    results: dict[SubmissionJob, Submission | Exception | None] = {}
    new_rows = []
    for job, student_id in student_ids.items():
        try:
            if known_row := known_rows.get((student_id, job.idempotency_key)):
                results[job] = _resolve_retry(job, known_row)
                continue
            state = _load_deadline_state(grade_rows.get(student_id))
            require_open_window(connection, config, state, job, now)
        except Exception as error:  # One job's failure must not abort the batch.
            results[job] = error
            continue
        row = _build_pending_row(job, student_id)
        known_rows[student_id, job.idempotency_key] = row
        new_rows.append(row)
        results[job] = None
        if job.options.document_id:
            confirm_document(
                connection, config, student_id, job.options.document_id, job.received_at
            )
    pending_submissions.insert_rows(connection, new_rows)
    return results


def require_open_window(
    connection: Connection,
    config: OfferingConfig,
    state: GradeState,
    job: SubmissionJob,
    now: datetime,
) -> None:
    """Raise a UserError unless the offering accepts `job` under its current or arrival settings.

    The answers were fixed on arrival, so a solution that was released later can't have helped.
    """
    try:
        _check_window(config, state, job)
    except UserError:
        arrival = job.received_at
        past_configs = find_past_configs(connection, config, [arrival, now])
        if now in past_configs:
            raise  # This replica's clock is slow, so the job may have arrived after a release.
        past_config = past_configs.get(arrival, config)
        _check_window(past_config, state.with_past_policy(arrival.timestamp()), job)


def _check_window(config: OfferingConfig, state: GradeState, job: SubmissionJob) -> None:
    """Raise a UserError unless `config` accepts `job` from the student with `state`.

    A class file row is rejected only if its own timestamp is after the closing time.
    """
    if config.withdrawn:
        raise NotFoundError(f"{config.course} has no assignment {config.assignment!r}.")
    if job.sent_at is None:
        return
    timestamp, window = job.sent_at.timestamp(), config.get_window(state)
    if window.closes and window.is_closed(timestamp):
        raise ConflictError(f"{config.assignment} closed at {format_datetime(window.closes)}.")
    if job.recorded_by:
        return
    config.require_visible(state)
    if config.released:
        raise ConflictError(
            f"{config.assignment} is closed, because its solution has been released."
        )
    if window.opens and window.is_upcoming(timestamp):
        raise ConflictError(f"{config.assignment} opens at {format_datetime(window.opens)}.")


def _load_deadline_state(row: GradeRecordRow | None) -> GradeState:
    return GradeState(**vars(_STATE_WITHOUT_PARTS.validate_json(row.work))) if row else GradeState()


def _resolve_retry(job: SubmissionJob, row: PendingRow | SubmissionRow) -> Submission | None:
    """Return the graded submission with the job's idempotency key, or None if it is pending."""
    if row.answers != job.answers_json and from_json(row.answers) != from_json(job.answers_json):
        raise ConflictError("This idempotency key was already used for different answers.")
    if isinstance(row, PendingRow):
        submission, seeds = None, SUBMISSION_OPTIONS_ADAPTER.validate_json(row.options).seeds
    else:
        submission = Submission.from_row(row)
        seeds = submission.seeds
    if seeds and job.options.seeds not in (None, seeds):
        raise ConflictError("This idempotency key was already used for different seeds.")
    return submission


def _build_pending_row(job: SubmissionJob, student_id: str) -> PendingRow:
    return PendingRow(
        id=0,  # Assigned on insertion.
        course=job.course_id,
        assignment=job.assignment_id,
        student=student_id,
        received_at=job.received_at,
        sent_at=job.sent_at,
        recorded_by=job.recorded_by,
        idempotency_key=job.idempotency_key,
        answers=job.answers_json,
        options=SUBMISSION_OPTIONS_ADAPTER.dump_json(job.options).decode(),
    )
