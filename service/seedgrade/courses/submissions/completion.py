"""Storage of graded submissions, each exactly once."""

import logging
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from pydantic_core import from_json

from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import ConflictError, InvalidValueError
from seedgrade.courses.grades.queries import save_grade_rows
from seedgrade.courses.offerings.queries import is_same_config
from seedgrade.courses.submissions.grading_task import GradedSubmission, GradingTask
from seedgrade.courses.submissions.results import Submission
from seedgrade.store import grade_records, offering_versions, pending_submissions, submissions
from seedgrade.store.database import Connection, UnavailableError
from seedgrade.store.pending_submissions import PendingRow
from seedgrade.store.submissions import SubmissionRow

STORED_MESSAGE = (
    "Your submission is stored, with the time that it arrived, but it can't be graded just now. "
    "Its report will be among your submissions."
)
_FIRST_RETRY_DELAY = timedelta(seconds=30)
_MAX_RETRY_DOUBLINGS = 7  # About an hour.

logger = logging.getLogger("service.submissions")

type GradingOutcome = GradedSubmission | BaseException


def store_outcomes(
    connection: Connection,
    config: OfferingConfig,
    outcomes: Mapping[GradingTask, GradingOutcome],
    now: datetime,
) -> dict[PendingRow, Submission | Exception]:
    """Move graded submissions out of the queue. The caller holds the course's lock.

    An outcome is discarded if another process stored that submission first. If its inputs have
    changed, the submission becomes claimable again.

    Returns:
        The response for each submission that was stored, was rejected, or failed.
    """
    if not outcomes:
        return {}
    responses: dict[PendingRow, Submission | Exception] = {}
    current_outcomes = {}
    for task, outcome in _select_current(connection, config, outcomes).items():
        if isinstance(outcome, GradedSubmission | ConflictError | InvalidValueError):
            current_outcomes[task] = outcome
        else:
            _postpone_submission(connection, task.pending_row, outcome)
            responses[task.pending_row] = UnavailableError(STORED_MESSAGE)
    deleted_ids = pending_submissions.delete_rows(
        connection, [task.pending_row.id for task in current_outcomes]
    )
    graded = {}
    for task, outcome in current_outcomes.items():
        if task.pending_row.id not in deleted_ids:
            continue
        if isinstance(outcome, GradedSubmission):
            graded[task] = outcome
        else:
            responses[task.pending_row] = outcome
    return responses | _insert_submissions(connection, config, graded, now)


def _select_current(
    connection: Connection, config: OfferingConfig, outcomes: Mapping[GradingTask, GradingOutcome]
) -> dict[GradingTask, GradingOutcome]:
    """Return the outcomes whose inputs match the database, and release the others' leases."""
    student_ids = {task.pending_row.student for task in outcomes}
    grade_rows = grade_records.select_records(
        connection, config.course, config.assignment, student_ids
    )
    current_outcomes, outdated_ids = {}, []
    for task, outcome in outcomes.items():
        row = task.pending_row
        has_same_config = task.config is config or is_same_config(task.config, config)
        is_first = row.student in student_ids
        if is_first and has_same_config and task.grade_row == grade_rows.get(row.student):
            student_ids.remove(row.student)
            current_outcomes[task] = outcome
        else:
            outdated_ids.append(row.id)
    pending_submissions.release_rows(connection, outdated_ids)
    return current_outcomes


def _postpone_submission(connection: Connection, row: PendingRow, error: BaseException) -> None:
    delay = _FIRST_RETRY_DELAY * 2 ** min(row.failure_count, _MAX_RETRY_DOUBLINGS)
    logger.error(
        "A submission to %s in %s could not be graded, and will be retried in %d s: %s",
        *(row.assignment, row.course, delay.total_seconds(), error),
    )
    pending_submissions.postpone_row(connection, row.id, datetime.now(UTC) + delay)


def _insert_submissions(
    connection: Connection,
    config: OfferingConfig,
    graded: Mapping[GradingTask, GradedSubmission],
    now: datetime,
) -> dict[PendingRow, Submission]:
    rows = {task: build_submission_row(task.pending_row, graded[task]) for task in graded}
    submissions.insert_submissions(connection, rows.values())
    row_changes = [(task.grade_row, outcome.grade_row) for task, outcome in graded.items()]
    save_grade_rows(connection, config, row_changes, now)
    for version in {row.version for row in rows.values()} - {config.version}:
        offering_versions.add_version(connection, config.course, config.assignment, version)
    return {
        task.pending_row: Submission.from_result(row, graded[task].result, from_json(row.answers))
        for task, row in rows.items()
    }


def build_submission_row(row: PendingRow, graded: GradedSubmission) -> SubmissionRow:
    """Combine a pending submission with its result, as a row of `submissions`."""
    return SubmissionRow(
        id=0,  # Assigned on insertion.
        course=row.course,
        assignment=row.assignment,
        student=row.student,
        number=graded.number,
        received_at=row.received_at,
        sent_at=row.sent_at,
        recorded_by=row.recorded_by,
        idempotency_key=row.idempotency_key,
        version=graded.version,
        answers=row.answers,
        outcome=graded.result_json,
    )
