"""Which version of an assignment may grade an offering, when replicas have different versions."""

from seedgrade.catalog import BrokenAssignmentError, LoadedAssignment
from seedgrade.courses.context import ServiceContext
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.errors import NotFoundError
from seedgrade.store import offering_versions
from seedgrade.store.database import Connection


def find_grading_assignment(
    connection: Connection, context: ServiceContext, config: OfferingConfig
) -> LoadedAssignment | None:
    """Return this process's assignment, or None if it is missing, broken or superseded."""
    try:
        loaded_assignment = context.assignments.get_offered(config)
    except NotFoundError, BrokenAssignmentError:
        return None
    return None if is_superseded(connection, config, loaded_assignment) else loaded_assignment


def is_superseded(
    connection: Connection, config: OfferingConfig, loaded_assignment: LoadedAssignment
) -> bool:
    """Return whether a regrade has replaced this version of the assignment with another."""
    if loaded_assignment.version == config.version:
        return False
    versions = offering_versions.list_versions(connection, config.course, config.assignment)
    return versions.get(loaded_assignment.version, False)


def has_mixed_versions(connection: Connection, config: OfferingConfig) -> bool:
    """Return whether another version has graded a submission since the last regrade."""
    versions = offering_versions.list_versions(connection, config.course, config.assignment)
    return not all(versions.values())
