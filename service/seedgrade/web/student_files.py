"""Endpoints that serve a student's stored files to that student and to staff."""

from fastapi import APIRouter, Response

from seedgrade.http.app_state import ServicesDep
from seedgrade.http.session_dependencies import SessionDep
from seedgrade.http.student_files import create_original_response, create_png_response

router = APIRouter(prefix="/courses/{course}/assignments/{assignment}/files/{file_id}")


@router.get("")
def download_file(
    course: str,
    assignment: str,
    file_id: str,
    session: SessionDep,
    services: ServicesDep,
    student: str | None = None,
) -> Response:
    """Download a file as it was uploaded. Staff name the `student`."""
    return create_original_response(
        services.student_files.get_file_content(
            session.principal, course, assignment, student, file_id
        )
    )


@router.get("/image")
def show_image(
    course: str,
    assignment: str,
    file_id: str,
    session: SessionDep,
    services: ServicesDep,
    student: str | None = None,
) -> Response:
    """Return the re-encoded copy of an image. Staff name the `student`."""
    content = services.student_files.get_file_content(
        session.principal, course, assignment, student, file_id, as_image=True
    )
    return create_png_response(content.data)
