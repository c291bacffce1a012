"""What staff must know about the grading of an offering: its failures and its backlog."""

from dataclasses import dataclass
from datetime import timedelta

from seedgrade.catalog import BrokenAssignmentError
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import NotFoundError
from seedgrade.courses.offerings.versions import has_mixed_versions, is_superseded
from seedgrade.formatting import format_count
from seedgrade.store import grading_incidents, pending_submissions
from seedgrade.store.database import Connection

_INCIDENT_LIFETIME = timedelta(days=7)
_MAX_INCIDENTS = 5


@dataclass(frozen=True)
class GradingStatus:
    """Whether a regrade is due, the number of ungraded submissions, and each problem's text."""

    needs_regrade: bool
    ungraded_count: int
    problems: list[str]


def get_grading_status(
    context: ServiceContext, config: OfferingConfig, undiagnosed_count: int
) -> GradingStatus:
    """Return the status of an offering, even if its assignment is missing or broken.

    `undiagnosed_count` is the number of students with `lacks_diagnosis` or `lacks_slips`.
    """
    with context.database.read() as connection:
        ungraded_count, failed_count = pending_submissions.count_rows(
            connection, config.course, config.assignment
        )
        needs_regrade, problems = _check_assignment(connection, context, config)
    if failed_count:
        problems.append(
            f"Grading failed for {failed_count:,} of the stored submissions, and will be retried. "
            "The server's log has the cause."
        )
    if undiagnosed_count:
        needs_regrade = True
        students = format_count(undiagnosed_count, "student")
        problems.append(
            f"A limit stopped the search for a cause for {students}, who may be owed credit that "
            "follows from a slip. A regrade searches again."
        )
    return GradingStatus(needs_regrade, ungraded_count, problems)


def _check_assignment(
    connection: Connection, context: ServiceContext, config: OfferingConfig
) -> tuple[bool, list[str]]:
    """Return whether a regrade is due, and the problems with this process's assignment."""
    consequence = "New submissions are stored, and will be graded once the admin restores it."
    try:
        loaded_assignment = context.assignments.get_offered(config)
    except NotFoundError:
        return False, [f"The assignment {config.assignment} is not installed. {consequence}"]
    except BrokenAssignmentError as error:
        location = f"{error.file.name}, line {error.line}" if error.line else error.file.name
        return False, [f"The assignment is broken ({location}: {error.cause}). {consequence}"]
    if is_superseded(connection, config, loaded_assignment):
        return False, [
            "This server has an older version of the assignment than the last regrade used, so it "
            "stores submissions without grading them. Update the server or, to go back to the "
            "older version, regrade."
        ]
    incidents = grading_incidents.list_messages(
        connection, loaded_assignment.version, context.now() - _INCIDENT_LIFETIME, _MAX_INCIDENTS
    )
    problems = []
    if incidents:
        problems.append(
            "This assignment is slow, so some wrong answers may get no cause. "
            + " ".join(incidents)
        )
    is_due = config.is_outdated(loaded_assignment) or has_mixed_versions(connection, config)
    return is_due, problems
