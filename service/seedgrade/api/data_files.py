"""Endpoints for the data files that a handout lists."""

from fastapi import Response

from seedgrade.api.dependencies import OFFERING_PATH
from seedgrade.api.openapi import FILE_RESPONSES
from seedgrade.http.api_dependencies import CourseId, PrincipalDep, create_api_router
from seedgrade.http.app_state import ServicesDep
from seedgrade.http.responses import create_download_response

router = create_api_router("Data files")


@router.get(
    "/assignments/{assignment}/data/{name}", response_class=Response, responses=FILE_RESPONSES
)
def download_public_data_file(assignment: str, name: str, services: ServicesDep) -> Response:
    """Return one of an installed assignment's `handout.data_files`."""
    return create_download_response(name, services.data_files.read_public_file(assignment, name))


@router.get(f"{OFFERING_PATH}/data/{{name}}", response_class=Response, responses=FILE_RESPONSES)
def download_data_file(
    principal: PrincipalDep, course: CourseId, assignment: str, name: str, services: ServicesDep
) -> Response:
    """Return one of `handout.data_files`. Students get it once the assignment opens."""
    content = services.data_files.read_course_file(principal, course, assignment, name)
    return create_download_response(name, content)
