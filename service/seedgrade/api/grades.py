"""Endpoints that read, export and regrade a class's grades."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import Query, Response

from seedgrade.api.dependencies import OFFERING_PATH, CourseFilesDep, StaffDep, UploadDep
from seedgrade.api.openapi import FILE_REQUEST, FILE_RESPONSES, SPREADSHEET_RESPONSES
from seedgrade.api.versions import IfMatchDep, format_etag, set_etag
from seedgrade.bulk.course_files import CourseFileService
from seedgrade.bulk.import_errors import ImportIssue
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.courses import ConflictError
from seedgrade.courses.domain.copy_flag import CopyFlag
from seedgrade.courses.grades.dashboard import Dashboard
from seedgrade.courses.grades.grade_service import Gradebook
from seedgrade.courses.grades.regrading import RegradeResult
from seedgrade.courses.jobs.grade_jobs import RegradeRequest, copy_detection_job, regrade_job
from seedgrade.http.api_dependencies import CourseId, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response, create_json_response
from seedgrade.store.audit import AuditScope

router = create_api_router("Grades", OFFERING_PATH)


@dataclass
class FilledGradebook:
    """`data` is the file in Base64. `unmatched` have no row in it, and `ungraded` no grade.

    `withheld` counts the grades that were left out because an answer is ambiguous or unmarked.
    """

    file_name: str
    data: str
    lms: str
    column: str
    filled: int
    withheld: int
    unmatched: list[StudentIdentity]
    ungraded: list[StudentIdentity]
    problems: list[ImportIssue]
    notes: list[str]


@router.get("/grades", response_model=Gradebook, responses=SPREADSHEET_RESPONSES)
def list_grades(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    format: Literal["json", "csv", "xlsx"] = "json",
    section: str | None = None,
) -> Response:
    """List every student's current score, which is null with no submission. Staff only."""
    if format == "json":
        version = services.courses.get_version(principal, course)
        gradebook = services.grades.get_gradebook(principal, course, assignment, section)
        response = create_json_response(gradebook)
        response.headers["ETag"] = format_etag(version)
        return response
    table = CourseFileService(services, principal, course).export_grades(
        assignment, format, section
    )
    return create_download_response(f"{course}-{assignment}.{format}", table)


@router.post(
    "/gradebook",
    response_model=FilledGradebook,
    responses=FILE_RESPONSES,
    openapi_extra=FILE_REQUEST,
)
@allow_uploads
def fill_gradebook(
    course_files: CourseFilesDep,
    assignment: str,
    export: UploadDep,
    column: str | None = None,
    out_of: Annotated[float | None, Query(gt=0, le=1_000_000)] = None,
    format: Literal["file", "json"] = "file",
    section: str | None = None,
    include_pending: bool = False,
) -> Response:
    """Return the LMS's gradebook export with one column filled in. Staff only.

    If a grade could not be written, `format=file` responds with 409 and the reason; `format=json`
    returns both the file and the problems. `include_pending` writes the scores that count an
    ambiguous or unmarked answer as 0.
    """
    gradebook = course_files.export_gradebook(
        assignment, export, column, out_of, section, include_pending
    )
    if format == "json":
        fields: dict[str, Any] = {**vars(gradebook), "data": b64encode(gradebook.data).decode()}
        return create_json_response(FilledGradebook(**fields))
    if gradebook.problems:
        raise ConflictError(
            f"{gradebook.problems[0].message} Ask for format=json to get the file all the same, "
            f"with each problem ({len(gradebook.problems):,} in all)."
        )
    return create_download_response(gradebook.file_name, gradebook.data)


@router.get("/dashboard", name="dashboard")
def get_dashboard(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    section: str | None = None,
) -> Dashboard:
    """Return the score histogram, pass rates and most frequent causes. Staff only."""
    return services.dashboards.get_dashboard(principal, course, assignment, section)


@router.get("/flags", name="sharing_flags")
def list_copy_flags(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    section: str | None = None,
) -> list[CopyFlag]:
    """List answers that fit a classmate's seeds beyond chance. Staff only."""
    return services.jobs.run_job(principal, course, assignment, copy_detection_job, section)


@router.get("/regrade")
def preview_regrade(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    response: Response,
) -> RegradeResult:
    """List the score changes that a regrade would make, and change nothing. Staff only."""
    set_etag(response, services, principal, AuditScope.for_grading(course, assignment))
    request = RegradeRequest(apply=False)
    return services.jobs.run_job(principal, course, assignment, regrade_job, request)


@router.post("/regrade", name="regrade")
def apply_regrade(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    if_match: IfMatchDep,
    version: str | None = None,
) -> RegradeResult:
    """Regrade every submission, keeping marks, overrides and history. Staff only.

    Pass the preview's `version` to apply only that version of the assignment.
    """
    services.courses.check_version(
        principal, course, AuditScope.for_grading(course, assignment), if_match
    )
    request = RegradeRequest(apply=True, version=version)
    return services.jobs.run_job(principal, course, assignment, regrade_job, request)
