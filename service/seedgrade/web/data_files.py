"""Downloads of the data files that a course's handout lists."""

from fastapi import APIRouter, Response

from seedgrade.http.app_state import ServicesDep
from seedgrade.http.responses import create_download_response
from seedgrade.http.session_dependencies import SessionDep

router = APIRouter()


@router.get("/courses/{course}/assignments/{assignment}/data/{name}")
def download_data_file(
    course: str, assignment: str, name: str, session: SessionDep, services: ServicesDep
) -> Response:
    """Return a data file, to whoever may read the handout."""
    content = services.data_files.read_course_file(session.principal, course, assignment, name)
    return create_download_response(name, content)
