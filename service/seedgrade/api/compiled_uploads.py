"""Endpoints for the compiled assignments that belong to a course."""

from fastapi import Response

from seedgrade.api.dependencies import StaffDep, UploadDep
from seedgrade.api.openapi import FILE_RESPONSES, FILES_REQUEST
from seedgrade.api.versions import IfMatchDep, format_etag
from seedgrade.courses.offerings.compiled_uploads import UploadResult
from seedgrade.http.api_dependencies import COURSE_PATH, CourseId, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response
from seedgrade.store.compiled_uploads import CompiledUpload

router = create_api_router("Compiled assignments", f"{COURSE_PATH}/compiled")


@router.get("")
def list_uploads(
    principal: StaffDep, course: CourseId, services: ServicesDep, response: Response
) -> list[CompiledUpload]:
    """List the stored versions of the course's uploaded assignments. Staff only."""
    response.headers["ETag"] = format_etag(services.courses.get_version(principal, course))
    return services.compiled_uploads.list_uploads(principal, course)


@router.put("/{assignment}", openapi_extra=FILES_REQUEST)
@allow_uploads
def upload_assignment(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    file: UploadDep,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> UploadResult:
    """Store a zip from `seedgrade build` as the assignment's current version. Staff only."""
    _, content = file
    return services.compiled_uploads.upload_assignment(
        principal, course, assignment, content, if_match
    )


@router.get("/{assignment}", response_class=Response, responses=FILE_RESPONSES)
def download_upload(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    number: int | None = None,
) -> Response:
    """Return the zip of the current version, or of version `number`. Staff only."""
    content = services.compiled_uploads.read_zip(principal, course, assignment, number)
    return create_download_response(f"{assignment}.zip", content)


@router.delete("/{assignment}", status_code=204)
def delete_upload(
    principal: StaffDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    if_match: IfMatchDep,
) -> None:
    """Delete all versions of an assignment that has never been published. Staff only."""
    services.compiled_uploads.delete_assignment(principal, course, assignment, if_match)
