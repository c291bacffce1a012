"""Endpoints for students' documents, plots and files, and for the feedback that goes back."""

import io
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Response
from fastapi.security import HTTPAuthorizationCredentials

from seedgrade.api.dependencies import OFFERING_PATH, StaffDep, UploadDep
from seedgrade.api.openapi import FILE_REQUEST, FILE_RESPONSES
from seedgrade.bulk.course_documents import CourseDocuments
from seedgrade.bulk.student_uploads import build_answer_file
from seedgrade.courses.access import Principal, require_member
from seedgrade.courses.validation import OWN_COURSE
from seedgrade.http.api_dependencies import (
    CourseId,
    PrincipalDep,
    bearer_scheme,
    create_api_router,
    extract_token,
)
from seedgrade.http.app_state import AppStateDep, ServicesDep
from seedgrade.http.request_body import allow_uploads
from seedgrade.http.responses import create_download_response
from seedgrade.http.student_files import (
    begin_spooled_upload,
    consume_upload_tokens,
    create_original_response,
    get_graded_part,
)
from seedgrade.store.database import UnavailableError
from seedgrade.store.student_files import StudentFile

router = create_api_router("Documents and files", OFFERING_PATH)


@dataclass
class UploadedFile:
    """Send this object, or a list of them, as the part's answer in a submission."""

    file: str
    name: str


async def _read_token(
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer_scheme)],
) -> str:
    return extract_token(credentials)


TokenDep = Annotated[str, Depends(_read_token)]


def _authorize_member(token: TokenDep, course: CourseId, services: ServicesDep) -> Principal | None:
    """Return the course member who owns `token`, or None if the database is unavailable."""
    try:
        principal = services.accounts.authenticate(token)
    except UnavailableError:
        return None
    require_member(principal, _resolve_course_id(principal, course))
    return principal


def _resolve_course_id(principal: Principal, course_id: str) -> str:
    return (principal.course or course_id) if course_id == OWN_COURSE else course_id


@router.post(
    "/files",
    status_code=201,
    openapi_extra=FILE_REQUEST,
    responses={202: {"model": UploadedFile, "description": "Kept until the database is back."}},
)
@allow_uploads
def upload_answer_file(
    token: TokenDep,
    principal: Annotated[Principal | None, Depends(_authorize_member)],
    course: CourseId,
    assignment: str,
    part: str,
    upload: UploadDep,
    app_state: AppStateDep,
    response: Response,
    student: str | None = None,
) -> UploadedFile:
    """Store a plot or a file for `part`. It uses no attempt until it is submitted."""
    name, data = upload
    services = app_state.services
    if principal:
        consume_upload_tokens(app_state, principal, len(data))
        offering_key = (principal, _resolve_course_id(principal, course), assignment)
        with suppress(UnavailableError):
            file = build_answer_file(get_graded_part(services, *offering_key, part), name, data)
            services.student_files.store_files(*offering_key, student, [file])
            return UploadedFile(file.id, file.name)
    if student is not None:
        raise UnavailableError("The database is unavailable. Try again shortly.")
    begin_spooled_upload(app_state, token, len(data))
    file = build_answer_file(None, name, data)
    services.file_spool.save_files(token, course, assignment, [file])
    response.status_code = 202
    return UploadedFile(file.id, file.name)


@router.get("/files")
def list_files(
    principal: PrincipalDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    student: str | None = None,
) -> list[StudentFile]:
    """List your stored documents and files, or everybody's for staff, oldest first."""
    return services.student_files.list_files(principal, course, assignment, student)


@router.get("/files/{file_id}", response_class=Response, responses=FILE_RESPONSES)
def download_file(
    principal: PrincipalDep,
    course: CourseId,
    assignment: str,
    file_id: str,
    services: ServicesDep,
    student: str | None = None,
) -> Response:
    """Download a file as it was uploaded, or a document's figure as a PNG."""
    return create_original_response(
        services.student_files.get_file_content(principal, course, assignment, student, file_id)
    )


@router.get("/feedback", response_class=Response, responses=FILE_RESPONSES)
def download_feedback(
    principal: StaffDep, course: CourseId, assignment: str, services: ServicesDep
) -> Response:
    """Return a zip of feedback pages, named for Canvas's or Moodle's bulk upload. Staff only."""
    stream = io.BytesIO()
    CourseDocuments(services, principal, course, assignment).write_feedback(stream)
    return create_download_response(f"{course}-{assignment}-feedback.zip", stream.getvalue())
