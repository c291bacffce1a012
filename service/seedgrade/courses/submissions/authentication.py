"""Authentication of submissions as of their arrival, which can precede a token's revocation."""

from collections.abc import Iterable, Mapping

from seedgrade.courses.access import Principal, require_member
from seedgrade.courses.errors import ForbiddenError, NotFoundError, UnauthenticatedError
from seedgrade.courses.membership.accounts import AccountService
from seedgrade.courses.submissions.submission_job import SubmissionJob, TokenDigest
from seedgrade.courses.validation import OWN_COURSE
from seedgrade.errors import UserError
from seedgrade.store import members, tokens
from seedgrade.store.database import Connection, Database


def resolve_own_courses(database: Database, jobs: Iterable[SubmissionJob]) -> None:
    """Replace each `course_id` that is OWN_COURSE with the course of the job's token, if any."""
    digests = {job: job.token_digest for job in jobs if job.course_id == OWN_COURSE}
    if not digests:
        return
    with database.read() as connection:
        owners = tokens.find_present_or_past_owners(connection, {*digests.values()})
    for job, digest in digests.items():
        if digest in owners:
            job.course_id = owners[digest].course or OWN_COURSE


def authenticate_jobs(
    connection: Connection, accounts: AccountService, jobs: list[SubmissionJob]
) -> dict[SubmissionJob, str]:
    """Return the student id of each job to one course, and reject the jobs that have none."""
    owners = tokens.find_present_or_past_owners(connection, {job.token_digest for job in jobs})
    student_ids, unverified_ids = {}, {}
    for job in jobs:
        owner = owners.get(job.token_digest)
        try:
            if owner and owner.is_student_at(job.received_at):
                assert owner.member, "a student's token has a member"
                require_member(Principal("student", owner.member, owner.course), job.course_id)
                student_ids[job] = owner.member
            else:
                student_ids[job] = unverified_ids[job] = _resolve_sender(
                    connection, accounts, job, is_stored_token=owner is not None
                )
        except UserError as error:
            job.resolve(error)
    # A valid token proves enrolment; other senders need a query.
    for job in _list_unenrolled(connection, jobs[0].course_id, unverified_ids):
        student_id = student_ids.pop(job)
        job.resolve(NotFoundError(f"There is no student {student_id!r} in {job.course_id}."))
    return student_ids


def _resolve_sender(
    connection: Connection, accounts: AccountService, job: SubmissionJob, is_stored_token: bool
) -> str:
    """Return the student id of a job that has no valid student token, or raise a UserError."""
    sender = job.sender
    if isinstance(sender, TokenDigest):
        raise UnauthenticatedError("The token of a spooled submission is not a student's.")
    if isinstance(sender, str):
        if job.recorded_by:
            return sender
        principals = accounts.find_principals(connection, [sender] if is_stored_token else [])
        sender = accounts.resolve_principal(sender, principals)
    if sender.role != "student":
        raise ForbiddenError("Only students submit. Staff can record a class file instead.")
    require_member(sender, job.course_id)
    return sender.id


def _list_unenrolled(
    connection: Connection, course_id: str, student_ids: Mapping[SubmissionJob, str]
) -> list[SubmissionJob]:
    if not student_ids:
        return []
    members_by_id = members.select_members(connection, course_id, {*student_ids.values()})
    enrolled_ids = {
        member.id for member in members_by_id.values() if member.active and member.role == "student"
    }
    return [job for job, student_id in student_ids.items() if student_id not in enrolled_ids]
