"""One process's share of the work on one offering's submissions."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from pydantic_core import from_json

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.membership.accounts import AccountService
from seedgrade.courses.offerings.config_history import find_past_configs
from seedgrade.courses.offerings.public_seeds import find_public_seeds
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.offerings.seeds import get_seed_secret
from seedgrade.courses.offerings.versions import find_grading_assignment
from seedgrade.courses.preparation.student_keys import StudentKeys, find_student_keys
from seedgrade.courses.submissions.admission import admit_jobs
from seedgrade.courses.submissions.authentication import authenticate_jobs
from seedgrade.courses.submissions.completion import STORED_MESSAGE, GradingOutcome, store_outcomes
from seedgrade.courses.submissions.grading_task import (
    GradedSubmission,
    GradingTask,
    grade_submission,
)
from seedgrade.courses.submissions.results import Submission
from seedgrade.courses.submissions.submission_job import SubmissionJob
from seedgrade.store import grade_records, pending_submissions
from seedgrade.store.database import Connection, UnavailableError
from seedgrade.workers.pool import Priority

# Submissions beyond this are left for other replicas, or until this process has capacity.
MAX_CLAIMED_SUBMISSIONS = 400
_MAX_PARSED_BYTES = 16 * 1024  # Parsing larger answers could stall the queue's thread.


class OfferingQueue:
    """Admits, claims and completes submissions to one offering. One thread uses it.

    Args:
        on_graded: Called from a worker's thread when `run_transaction` has a result to store.
    """

    def __init__(
        self,
        context: ServiceContext,
        accounts: AccountService,
        offering_key: tuple[str, str],
        lease_id: str,
        on_graded: Callable[[tuple[str, str]], None],
    ) -> None:
        self._context = context
        self._accounts = accounts
        self._course_id, self._assignment_id = offering_key
        self._lease_id = lease_id
        self._on_graded = partial(on_graded, offering_key)
        self._claims: dict[int, tuple[GradingTask, Future[GradedSubmission]]] = {}
        # The jobs that wait for a pending submission, by student id and idempotency key.
        self._waiters: dict[tuple[str, str], list[SubmissionJob]] = defaultdict(list)

    @property
    def claimed_ids(self) -> list[int]:
        """The ids of the pending submissions that this process is grading."""
        return list(self._claims)

    @property
    def is_idle(self) -> bool:
        """Whether nothing is being graded and no sender is waiting."""
        return not self._claims and not self._waiters

    def count_graded(self) -> int:
        """Return the number of gradings that have ended, and are not yet stored."""
        return sum(future.done() for _, future in self._claims.values())

    def run_transaction(self, jobs: list[SubmissionJob], may_claim: bool) -> None:
        """Admit `jobs`, store the finished gradings and claim more, all with one commit.

        Raises:
            UnavailableError: The database is unavailable. It is safe to repeat the call.
        """
        outcomes = {
            task: future.exception() or future.result()
            for task, future in self._claims.values()
            if future.done()
        }
        student_ids = {}
        if jobs:
            with self._context.database.read() as connection:
                student_ids = authenticate_jobs(connection, self._accounts, jobs)
            if not student_ids and not outcomes:
                return
        try:
            self._commit_changes(student_ids, outcomes, may_claim)
        except NotFoundError as error:
            for job in student_ids:
                job.resolve(error)

    def can_grade(self, connection: Connection) -> bool:
        """Return whether this process has a usable version of the assignment."""
        config = get_offering_config(connection, self._course_id, self._assignment_id)
        return find_grading_assignment(connection, self._context, config) is not None

    def pop_finished_waiters(self, connection: Connection) -> list[SubmissionJob]:
        """Remove and return the jobs whose submissions another process has completed."""
        claimed_keys = {
            (task.pending_row.student, task.pending_row.idempotency_key)
            for task, _ in self._claims.values()
        }
        keys = self._waiters.keys() - claimed_keys
        if not keys:
            return []
        student_ids = {student_id for student_id, _ in keys}
        for row in pending_submissions.list_rows(
            connection, self._course_id, self._assignment_id, student_ids
        ):
            key = (row.student, row.idempotency_key)
            if row.failure_count and key in keys:
                self._resolve_waiters([key], UnavailableError(STORED_MESSAGE))
            keys.discard(key)
        return [job for key in keys for job in self._waiters.pop(key)]

    def fail_waiters(self, cutoff: float = math.inf) -> None:
        """Tell the senders queued by `cutoff` that their submissions are stored, and ungraded."""
        keys = [key for key, jobs in self._waiters.items() if jobs[-1].queued_at <= cutoff]
        self._resolve_waiters(keys, UnavailableError(STORED_MESSAGE))

    def abandon_claims(self) -> None:
        """Stop grading. The submissions are claimed again when their leases end."""
        claims, self._claims = self._claims, {}
        for _, future in claims.values():
            future.cancel()

    def _commit_changes(
        self,
        student_ids: dict[SubmissionJob, str],
        outcomes: dict[GradingTask, GradingOutcome],
        may_claim: bool,
    ) -> None:
        tasks: list[GradingTask] = []
        with self._context.write_transaction(self._course_id) as connection:
            config = get_offering_config(connection, self._course_id, self._assignment_id)
            responses = store_outcomes(connection, config, outcomes, self._context.now())
            admissions = admit_jobs(connection, config, student_ids, self._context.now())
            loaded_assignment = find_grading_assignment(connection, self._context, config)
            if loaded_assignment and may_claim:
                tasks = self._claim_tasks(
                    connection, config, loaded_assignment, len(self._claims) - len(outcomes)
                )
        for task in outcomes:
            del self._claims[task.pending_row.id]
        if loaded_assignment:
            self._start_grading(loaded_assignment, tasks)
        for row, response in responses.items():
            self._resolve_waiters([(row.student, row.idempotency_key)], response)
        for job, admission in admissions.items():
            if admission is None:
                self._waiters[student_ids[job], job.idempotency_key].append(job)
            else:
                job.resolve(admission)

    def _claim_tasks(
        self,
        connection: Connection,
        config: OfferingConfig,
        loaded_assignment: LoadedAssignment,
        claimed_count: int,
    ) -> list[GradingTask]:
        course_id, assignment_id = self._course_id, self._assignment_id
        limit = max(0, MAX_CLAIMED_SUBMISSIONS - claimed_count)
        rows = pending_submissions.claim_rows(
            connection, course_id, assignment_id, self._lease_id, limit, datetime.now(UTC)
        )
        if not rows:
            return []
        student_ids = {row.student for row in rows}
        grade_rows = grade_records.select_records(connection, course_id, assignment_id, student_ids)
        secret = get_seed_secret(connection) if config.has_personal_seeds else ""
        keys = find_student_keys(connection, config, loaded_assignment, student_ids)
        public_seeds = find_public_seeds(
            connection, self._context, loaded_assignment, config, student_ids
        )
        past_configs = find_past_configs(connection, config, [row.received_at for row in rows])
        return [
            GradingTask(
                config,
                row,
                grade_rows.get(row.student),
                secret,
                public_seeds[row.student],
                keys.get(row.student),
                past_configs.get(row.received_at),
            )
            for row in rows
        ]

    def _start_grading(self, loaded_assignment: LoadedAssignment, tasks: list[GradingTask]) -> None:
        tasks_by_priority = defaultdict(list)
        for task in tasks:
            # A lease can expire during an outage, while its submission is still being graded.
            if task.pending_row.id not in self._claims:
                tasks_by_priority[_get_priority(loaded_assignment, task)].append(task)
        for priority, group in sorted(tasks_by_priority.items()):
            futures = self._context.workers.submit_all(
                loaded_assignment, grade_submission, group, priority
            )
            for task, future in zip(group, futures, strict=True):
                self._claims[task.pending_row.id] = task, future
                future.add_done_callback(lambda _: self._on_graded())

    def _resolve_waiters(
        self, keys: Iterable[tuple[str, str]], response: Submission | Exception
    ) -> None:
        for key in keys:
            for job in self._waiters.pop(key, ()):
                job.resolve(response)


def _get_priority(loaded_assignment: LoadedAssignment, task: GradingTask) -> Priority:
    """Let answers that match a prepared key overtake those that may need a diagnosis."""
    row = task.pending_row
    if row.recorded_by:
        return Priority.BACKGROUND
    if task.prepared_keys and len(row.answers) <= _MAX_PARSED_BYTES:
        student_keys = StudentKeys.parse(task.prepared_keys)
        with suppress(Exception):  # The worker meets the same error, and reports it.
            if student_keys.are_correct(loaded_assignment, from_json(row.answers)):
                return Priority.VERDICT
    return Priority.SUBMISSION
