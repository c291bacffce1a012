"""Submitting answers, recording class files, and listing stored submissions."""

import hashlib
import secrets
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import batched
from typing import Any

from pydantic_core import PydanticSerializationError

from seedgrade.courses.access import Principal, require_staff, resolve_student_id
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.datetimes import localize_datetime
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.student_ids import FuzzyIdIndex
from seedgrade.courses.errors import ConflictError, InvalidValueError, NotFoundError
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.grades.queries import log_score_changes
from seedgrade.courses.offerings.offering_access import get_readable_config
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.pagination import (
    DEFAULT_PAGE_SIZE,
    MAX_PAGE_BYTES,
    Page,
    build_page,
    parse_cursor,
)
from seedgrade.courses.progress import ProgressHandler, ignore_progress
from seedgrade.courses.queries import get_active_students, get_member, require_section
from seedgrade.courses.submissions.dry_run import simulate_jobs
from seedgrade.courses.submissions.results import Submission
from seedgrade.courses.submissions.submission_job import SubmissionJob, SubmissionOptions
from seedgrade.courses.submissions.submission_queue import MAX_BATCH_SIZE, SubmissionQueue
from seedgrade.courses.validation import MAX_NAME_LENGTH, is_valid_name
from seedgrade.courses.versions import require_unchanged
from seedgrade.json_codec import dump_json
from seedgrade.store import grade_records, submissions
from seedgrade.store.audit import AuditScope
from seedgrade.store.members import Member


@dataclass(frozen=True)
class ClassFileRow:
    """One student's answers from a class file.

    Attributes:
        student: The student's id.
        sent_at: The submission time, in the course's time zone if naive. None means on time.
        location: The row's position in the file, for error messages.
    """

    student: str
    answers: Mapping[str, Any]
    sent_at: datetime | None = None
    location: str = ""


@dataclass(frozen=True)
class RejectedRow:
    """A class file row that was not recorded, and the reason."""

    location: str
    message: str


@dataclass
class RecordingResult:
    """The outcome of recording a class file, or of a dry run.

    Attributes:
        reports: The accepted rows' submissions by student id, in file order.
        problems: The rejected rows.
        score_changes: The accepted rows' effects on the scores that count, by student id.
        repeated_ids: The students whose rows were already recorded, and so changed nothing.
    """

    reports: dict[str, Submission] = field(default_factory=dict)
    problems: list[RejectedRow] = field(default_factory=list)
    score_changes: dict[str, ScoreChange] = field(default_factory=dict)
    repeated_ids: set[str] = field(default_factory=set)

    @property
    def new_count(self) -> int:
        """The number of new submissions."""
        return len(self.reports) - len(self.repeated_ids)

    def reject_row(self, row: ClassFileRow, message: str) -> None:
        """Add `row` to `problems`."""
        self.problems.append(RejectedRow(row.location or f"student {row.student}", message))


class SubmissionService:
    """Enqueues submissions for grading and storage, and lists stored submissions."""

    def __init__(self, context: ServiceContext, queue: SubmissionQueue) -> None:
        self._context = context
        self._queue = queue

    def submit_answers(
        self,
        principal: Principal | str,
        course_id: str,
        assignment_id: str,
        answers: Mapping[str, Any],
        idempotency_key: str | None = None,
        received_at: datetime | None = None,
        seeds: dict[str, int] | None = None,
        document_id: str | None = None,
    ) -> Future[Submission]:
        """Enqueue a student's submission without blocking.

        Args:
            principal: The student, or their token, which is then authenticated with its batch.
            course_id: The student's course or, with a token, OWN_COURSE.
            assignment_id: An assignment that the course has published.
            answers: The raw answers to any subset of the parts.
            idempotency_key: A retry with the same key returns the original submission.
            received_at: When the server received it, if that was before this call.
            seeds: The seeds that the student reports, if they choose their own.
            document_id: A previewed document, which becomes a submitted one with these answers.

        Returns:
            A future that completes when the grade is committed. It raises the `UserError` of a
            rejected submission, such as ConflictError if the offering is closed, and
            UnavailableError if the submission can't be graded now.

        Raises:
            InvalidValueError: `idempotency_key` is invalid, or `answers` cannot be serialized.
            UnavailableError: The service is shutting down.
        """
        if idempotency_key and not is_valid_name(idempotency_key):
            raise InvalidValueError(
                f"An idempotency key is at most {MAX_NAME_LENGTH} visible characters."
            )
        now = received_at or self._context.now()
        job = SubmissionJob(
            course_id=course_id,
            assignment_id=assignment_id,
            sender=principal,
            answers_json=_serialize_answers(answers),
            received_at=now,
            sent_at=now,
            idempotency_key=idempotency_key or f"generated {secrets.token_hex(12)}",
            options=SubmissionOptions(seeds, document_id),
        )
        return self._queue.enqueue_job(job)

    def list_submissions(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        student_id: str | None = None,
        cursor: str | None = None,
        limit: int = DEFAULT_PAGE_SIZE,
        section: str | None = None,
    ) -> Page[Submission]:
        """Return a page of submissions, oldest first.

        Students get their own. Staff get those of `student_id`, or everybody's if it is None.
        A page ends before `limit` once its answers exceed MAX_PAGE_BYTES.
        """
        student_id = resolve_student_id(principal, course_id, student_id)
        after_id = parse_cursor(cursor, limit) or 0
        with self._context.database.read() as connection:
            get_readable_config(
                connection, principal, course_id, assignment_id, self._context.now()
            )
            if student_id is not None:
                get_member(connection, course_id, student_id, include_removed=True)
            if section is not None:
                require_staff(principal, course_id)
                require_section(connection, course_id, section)
            rows = submissions.iter_submissions(
                connection, course_id, assignment_id, student_id, after_id, limit + 1, section
            )
            items, byte_count = [], 0
            with closing(rows):
                for row in rows:
                    items.append((row.id, Submission.from_row(row)))
                    if byte_count > MAX_PAGE_BYTES:
                        return build_page(items, len(items) - 1)
                    byte_count += len(row.answers)
        return build_page(items, limit)

    def record_class_file(
        self,
        principal: Principal,
        course_id: str,
        assignment_id: str,
        rows: Sequence[ClassFileRow],
        expected_version: int | None = None,
        dry_run: bool = False,
        on_progress: ProgressHandler = ignore_progress,
    ) -> RecordingResult:
        """Store each row as its student's submission, or with `dry_run` only simulate it.

        Staff only. A row that equals the student's last recorded row is not stored again.
        `on_progress` receives the number of finished rows, and the total.

        Raises:
            StaleVersionError: The policy changed, or a file was recorded, after `expected_version`.
        """
        require_staff(principal, course_id)
        with self._context.database.read() as connection:
            config = get_offering_config(
                connection, course_id, assignment_id, include_withdrawn=False
            )
            scope = AuditScope.for_grading(course_id, assignment_id)
            require_unchanged(connection, scope, expected_version)
            students = get_active_students(connection, course_id)
            last_keys = submissions.get_last_recorded_keys(connection, course_id, assignment_id)
        result = RecordingResult()
        _reject_unenrolled_rows(rows, students, course_id, result)
        jobs: dict[str, tuple[ClassFileRow, SubmissionJob]] = {}
        for row in (row for row in rows if row.student in students):
            try:
                if row.student in jobs:
                    raise InvalidValueError(f"{row.student} has an earlier row, which counts.")
                last_number, last_key = last_keys.get(row.student, (0, ""))
                job = self._build_recording_job(principal, config, row)
            except InvalidValueError as error:
                result.reject_row(row, str(error))
                continue
            if last_key.startswith(job.idempotency_key):
                job.idempotency_key = last_key
                result.repeated_ids.add(row.student)
            else:
                # The suffix lets a row be recorded again after a different one.
                job.idempotency_key += f" after {last_number}"
            jobs[row.student] = row, job
        # One batch is queued at a time, so that students' own submissions can interleave.
        for index, batch in enumerate(batched(jobs.values(), MAX_BATCH_SIZE, strict=False)):
            on_progress(index * MAX_BATCH_SIZE, len(jobs))
            self._record_batch(config, batch, result, dry_run)
        if result.new_count and not dry_run:
            self._audit_recording(principal, config, result)
        return result

    def _record_batch(
        self,
        config: OfferingConfig,
        batch: Sequence[tuple[ClassFileRow, SubmissionJob]],
        result: RecordingResult,
        dry_run: bool,
    ) -> None:
        with self._context.database.read() as connection:
            grade_rows = grade_records.select_records(
                connection, config.course, config.assignment, [row.student for row, _ in batch]
            )
        if dry_run:
            simulate_jobs(self._context, [job for _, job in batch])
        else:
            for _, job in batch:
                self._queue.enqueue_job(job)
        for row, job in batch:
            try:
                submission = result.reports[row.student] = job.future.result()
            except (ConflictError, InvalidValueError, NotFoundError) as error:
                result.reject_row(row, f"Not recorded for {row.student}: {error}")
                continue
            before = grade_rows[row.student].score if row.student in grade_rows else None
            after = before if row.student in result.repeated_ids else submission.grade
            result.score_changes[row.student] = ScoreChange(row.student, before, after)

    def _audit_recording(
        self, principal: Principal, config: OfferingConfig, result: RecordingResult
    ) -> None:
        changes = [
            change
            for change in result.score_changes.values()
            if change.student not in result.repeated_ids
        ]
        detail = f"{result.new_count:,} recorded, {len(result.problems):,} not"
        with self._context.write_transaction(config.course) as connection:
            log_score_changes(connection, config, changes, self._context.now(), principal, "record")
            self._context.add_audit_entry(
                connection, principal, config.course, "record", detail, config.assignment
            )

    def _build_recording_job(
        self, principal: Principal, config: OfferingConfig, row: ClassFileRow
    ) -> SubmissionJob:
        sent_at = row.sent_at and localize_datetime(row.sent_at, config.zone, is_deadline=False)
        answers_json = _serialize_answers(row.answers)
        content = f"{sent_at and sent_at.timestamp()} {answers_json}"
        return SubmissionJob(
            course_id=config.course,
            assignment_id=config.assignment,
            sender=row.student,
            answers_json=answers_json,
            received_at=self._context.now(),
            sent_at=sent_at,
            idempotency_key=f"file {hashlib.sha256(content.encode()).hexdigest()}",
            recorded_by=principal.id,
        )


def _reject_unenrolled_rows(
    rows: Sequence[ClassFileRow],
    students: Mapping[str, Member],
    course_id: str,
    result: RecordingResult,
) -> None:
    """Reject each row whose id is not in `students`, suggesting a match by id or email address."""
    id_index = FuzzyIdIndex(students)
    ids_by_email = {
        student.email.casefold(): student.id for student in students.values() if student.email
    }
    for row in rows:
        if row.student not in students:
            email = row.student.casefold()
            similar_id = id_index.find_match(row.student) or ids_by_email.get(email)
            hint = f" Is it {similar_id}?" if similar_id else ""
            result.reject_row(row, f"{row.student} is not on the roster of {course_id}.{hint}")


def _serialize_answers(answers: Mapping[str, Any]) -> str:
    try:
        return dump_json(dict(answers)).decode()
    except PydanticSerializationError as error:
        raise InvalidValueError(f"These answers can't be stored: {error}.") from None
