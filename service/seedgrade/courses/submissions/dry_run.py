"""Dry runs of submissions: the queue's own admission and grading, with nothing committed."""

from collections.abc import Sequence

from pydantic_core import from_json

from seedgrade.courses.context import ServiceContext
from seedgrade.courses.offerings.public_seeds import find_public_seeds
from seedgrade.courses.offerings.queries import get_offering_config
from seedgrade.courses.offerings.seeds import get_seed_secret
from seedgrade.courses.offerings.versions import find_grading_assignment
from seedgrade.courses.submissions.admission import admit_jobs
from seedgrade.courses.submissions.completion import build_submission_row
from seedgrade.courses.submissions.grading_task import GradingTask, grade_submission
from seedgrade.courses.submissions.results import Submission
from seedgrade.courses.submissions.submission_job import SubmissionJob
from seedgrade.errors import UserError
from seedgrade.store import grade_records, pending_submissions
from seedgrade.store.database import UnavailableError

_UNGRADABLE_MESSAGE = "The assignment can't be graded just now. The server's log says why."


def simulate_jobs(context: ServiceContext, jobs: Sequence[SubmissionJob]) -> None:
    """Resolve each job as the queue would, and store nothing. A new submission has the id 0.

    The jobs must be class file rows for one offering, each from a different enrolled student.

    Raises:
        UnavailableError: This process can't grade the assignment.
    """
    if not jobs:
        return
    course_id, assignment_id = jobs[0].course_id, jobs[0].assignment_id
    student_ids = {job: str(job.sender) for job in jobs}
    students = set(student_ids.values())
    with context.write_transaction(course_id, dry_run=True) as connection:
        config = get_offering_config(connection, course_id, assignment_id)
        admissions = admit_jobs(connection, config, student_ids, context.now())
        pending_rows = {
            (row.student, row.idempotency_key): row
            for row in pending_submissions.list_rows(connection, course_id, assignment_id, students)
        }
        grade_rows = grade_records.select_records(connection, course_id, assignment_id, students)
        secret = get_seed_secret(connection)
        loaded_assignment = find_grading_assignment(connection, context, config)
        if loaded_assignment is None:
            raise UnavailableError(_UNGRADABLE_MESSAGE)
        public_seeds = find_public_seeds(connection, context, loaded_assignment, config, students)
    tasks = {}
    for job, admission in admissions.items():
        if admission is None:
            row = pending_rows[student_ids[job], job.idempotency_key]
            tasks[job] = GradingTask(
                config, row, grade_rows.get(row.student), secret, public_seeds[row.student]
            )
        else:
            job.resolve(admission)
    futures = context.workers.submit_all(loaded_assignment, grade_submission, tasks.values())
    for (job, task), future in zip(tasks.items(), futures, strict=True):
        if error := future.exception():
            job.resolve(
                error if isinstance(error, UserError) else UnavailableError(_UNGRADABLE_MESSAGE)
            )
            continue
        graded = future.result()
        stored_row = build_submission_row(task.pending_row, graded)
        job.resolve(Submission.from_result(stored_row, graded.result, from_json(job.answers_json)))
