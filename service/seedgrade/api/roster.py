"""Endpoints for a course's students and staff."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from seedgrade.api.dependencies import PublicUrlDep, StaffDep, UploadDep
from seedgrade.api.openapi import FILE_REQUEST
from seedgrade.api.versions import IfMatchDep, set_etag
from seedgrade.bulk.course_files import CourseFileService
from seedgrade.bulk.import_errors import ImportIssue
from seedgrade.courses.grades.grade_records import ScoreChange
from seedgrade.courses.membership.roster import EnrolledMember
from seedgrade.courses.membership.roster_plan import MemberDetails, RosterOptions, RosterRow
from seedgrade.courses.services import CourseServices
from seedgrade.http.api_dependencies import COURSE_PATH, CourseId, RequestBody, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.request_body import allow_uploads
from seedgrade.store.audit import AuditScope
from seedgrade.store.members import Member

router = create_api_router("Roster", COURSE_PATH)


class PersonBody(RequestBody):
    """A member to add or update."""

    id: str
    name: str | None = None
    email: str | None = None


class StudentBody(PersonBody):
    """A student to add or update."""

    section: str | None = None


class MemberBody(RequestBody):
    """A member's new details. An omitted field is unchanged, and an empty one is cleared."""

    name: str | None = Field(None, examples=["Ann Lee"])
    email: str | None = None
    section: str | None = None


class StudentsBody(RequestBody):
    """Students to add or update."""

    students: list[StudentBody] = Field(examples=[[{"id": "00429", "name": "Ann Lee"}]])


class StaffBody(RequestBody):
    """Staff to add or update."""

    staff: list[PersonBody] = Field(examples=[[{"id": "ta1", "name": "Bo Diaz"}]])


@dataclass
class MemberCredentials:
    """A member's credentials. `token` and `link` are null if their old token still works."""

    id: str
    name: str
    email: str
    token: str | None
    link: str | None


@dataclass
class NewStudents:
    """The enrolled students, and any rows that could not be imported."""

    students: list[MemberCredentials]
    problems: list[ImportIssue]


@dataclass
class RosterResult(NewStudents):
    """`rows` has each listed or missing student's status. `score_changes` is by assignment."""

    rows: list[RosterRow]
    score_changes: dict[str, list[ScoreChange]]


@dataclass
class NewStaff:
    """The added staff."""

    staff: list[MemberCredentials]


def _convert_members(bodies: Sequence[PersonBody]) -> list[MemberDetails]:
    return [MemberDetails(**member.model_dump()) for member in bodies]


def _build_credentials(
    services: CourseServices, enrolled_members: list[EnrolledMember], url: str
) -> list[MemberCredentials]:
    build_link = services.accounts.build_sign_in_link
    return [
        MemberCredentials(**vars(member), link=member.token and build_link(member.token, url))
        for member in enrolled_members
    ]


@router.post("/students")
def add_students(
    principal: StaffDep,
    course: CourseId,
    body: StudentsBody,
    if_match: IfMatchDep,
    services: ServicesDep,
    url: PublicUrlDep,
) -> NewStudents:
    """Add or update students. A new student's token is returned only here. Staff only."""
    enrolled_members = services.roster.enrol_members(
        principal, course, _convert_members(body.students), "student", if_match
    )
    return NewStudents(_build_credentials(services, enrolled_members, url), [])


@router.post("/roster", openapi_extra=FILE_REQUEST)
@allow_uploads
def upload_roster(
    principal: StaffDep,
    course: CourseId,
    file: UploadDep,
    services: ServicesDep,
    url: PublicUrlDep,
    if_match: IfMatchDep,
    response: Response,
    dry_run: Annotated[bool, Query(description="Store nothing, and issue no tokens.")] = False,
    drop_missing: Annotated[bool, Query(description="Remove the students not listed.")] = False,
    merge_duplicates: Annotated[
        bool, Query(description="Update the student whom a likely duplicate resembles.")
    ] = False,
    accept: Annotated[
        list[str] | None, Query(description="A duplicate, conflict or missing id to apply.")
    ] = None,
    skip: Annotated[list[str] | None, Query(description="An id not to apply.")] = None,
) -> RosterResult:
    """Apply a class list from a spreadsheet or an LMS's export. Staff only."""
    if dry_run:
        set_etag(response, services, principal, AuditScope.for_members(course))
    options = RosterOptions(drop_missing, merge_duplicates, set(accept or ()), set(skip or ()))
    update, issues = CourseFileService(services, principal, course).import_roster(
        file, options, if_match, dry_run
    )
    students = _build_credentials(services, update.students, url)
    return RosterResult(students, issues, update.rows, update.score_changes)


@router.post("/staff")
def add_staff(
    principal: StaffDep,
    course: CourseId,
    body: StaffBody,
    if_match: IfMatchDep,
    services: ServicesDep,
    url: PublicUrlDep,
) -> NewStaff:
    """Add staff. A new member's token is returned only here. Staff only."""
    enrolled_members = services.roster.enrol_members(
        principal, course, _convert_members(body.staff), "staff", if_match
    )
    return NewStaff(_build_credentials(services, enrolled_members, url))


@router.get("/students")
def list_students(
    principal: StaffDep,
    course: CourseId,
    services: ServicesDep,
    response: Response,
    section: str | None = None,
) -> dict[str, list[Member]]:
    """List the students of the course or of one section. Staff only."""
    set_etag(response, services, principal, AuditScope.for_members(course))
    return {"students": services.roster.list_members(principal, course, "student", section)}


@router.get("/staff")
def list_staff(
    principal: StaffDep, course: CourseId, services: ServicesDep, response: Response
) -> dict[str, list[Member]]:
    """List the course's staff. Staff only."""
    set_etag(response, services, principal, AuditScope.for_members(course))
    return {"staff": services.roster.list_members(principal, course, "staff")}


@router.patch("/members/{member:path}")
def edit_member(
    principal: StaffDep,
    course: CourseId,
    member: str,
    body: MemberBody,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> Member:
    """Edit your own details, a student's (staff) or anybody's (admin)."""
    return services.roster.edit_member(
        principal, course, member, **body.model_dump(), expected_version=if_match
    )


@router.delete("/members/{member:path}", status_code=204)
def remove_member(
    principal: StaffDep, course: CourseId, member: str, services: ServicesDep, if_match: IfMatchDep
) -> None:
    """Remove a student (staff) or any member (admin). Their submissions are kept."""
    services.roster.remove_member(principal, course, member, if_match)
