"""Endpoints for extensions."""

from fastapi import Response

from seedgrade.api.dependencies import OFFERING_PATH, StaffDep
from seedgrade.api.versions import IfMatchDep, set_etag
from seedgrade.courses import Extension, ExtensionInput, Grade
from seedgrade.http.api_dependencies import CourseId, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.store.audit import AuditScope

router = create_api_router("Marking", OFFERING_PATH + "/extensions")


@router.get("")
def list_extensions(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    response: Response,
    section: str | None = None,
) -> dict[str, Extension]:
    """List the extensions by student id. Staff only."""
    set_etag(response, services, principal, AuditScope(course, ("extend",), assignment))
    return services.extensions.list_extensions(principal, course, assignment, section)


@router.put("/{student:path}", name="extend")
def set_extension(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    student: str,
    body: ExtensionInput,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> Grade:
    """Give a student more time or attempts, replacing any earlier extension. Staff only."""
    return services.extensions.grant_extension(
        principal, course, assignment, student, body.to_extension(), expected_version=if_match
    )


@router.delete("/{student:path}", name="end_extension")
def revoke_extension(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    student: str,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> Grade:
    """Remove a student's extension. Staff only."""
    return services.extensions.revoke_extension(principal, course, assignment, student, if_match)
