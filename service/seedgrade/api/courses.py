"""Endpoints for courses and their audit trails."""

from fastapi import Response
from pydantic import Field

from seedgrade.api.dependencies import PageLimit, StaffDep
from seedgrade.api.versions import IfMatchDep, set_etag
from seedgrade.courses import Page
from seedgrade.courses.pagination import DEFAULT_PAGE_SIZE
from seedgrade.http.api_dependencies import CourseId, PrincipalDep, RequestBody, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.store.audit import AuditEntry, AuditScope
from seedgrade.store.courses import Course

router = create_api_router("Courses", "/courses")


class CourseBody(RequestBody):
    """A course's title and IANA time zone."""

    title: str = Field(examples=["Statistical Learning"])
    timezone: str = Field(examples=["America/New_York"])


@router.get("")
def list_courses(principal: PrincipalDep, services: ServicesDep) -> list[Course]:
    """List your course, or every course for the admin."""
    return services.courses.list_visible_courses(principal)


@router.put("/{course}")
def put_course(
    principal: PrincipalDep,
    course: CourseId,
    body: CourseBody,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> Course:
    """Create or update a course. Admin only."""
    return services.courses.save_course(principal, course, body.title, body.timezone, if_match)[0]


@router.get("/{course}")
def get_course(
    principal: PrincipalDep, course: CourseId, services: ServicesDep, response: Response
) -> Course:
    """Return a course's title and time zone."""
    set_etag(response, services, principal, AuditScope.for_course_details(course))
    return services.courses.get_course(principal, course)


@router.get("/{course}/audit", name="audit_trail")
def list_audit_entries(
    principal: StaffDep,
    course: CourseId,
    services: ServicesDep,
    assignment: str | None = None,
    student: str | None = None,
    section: str | None = None,
    cursor: str | None = None,
    limit: PageLimit = DEFAULT_PAGE_SIZE,
) -> Page[AuditEntry]:
    """List the course's audit entries, newest first. Staff only."""
    return services.courses.list_audit_entries(
        principal, course, assignment, student, cursor, limit, section
    )
