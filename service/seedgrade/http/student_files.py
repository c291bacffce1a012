"""Receiving and serving students' files. No browser renders or runs a served file as a page."""

from collections.abc import Container

from fastapi import Response

from reference.steps import Part
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses import NotFoundError, Principal
from seedgrade.courses.services import CourseServices
from seedgrade.http.app_state import AppState
from seedgrade.http.responses import create_download_response
from seedgrade.rate_limit import compute_upload_weight
from seedgrade.store.student_files import FileContent

_INERT_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def consume_upload_tokens(app_state: AppState, principal: Principal, byte_count: int) -> None:
    """Apply the rate limit. Uploads have their own bucket, so they never block a submission."""
    app_state.submission_rate_limiter.consume_tokens(
        ("upload", principal.course, principal.id), compute_upload_weight(byte_count)
    )


def begin_spooled_upload(app_state: AppState, token: str, byte_count: int) -> None:
    """Apply the limits on an upload whose `token` can't be authenticated during an outage."""
    app_state.submission_rate_limiter.consume_tokens(
        ("upload", hash(token)), compute_upload_weight(byte_count)
    )
    app_state.services.file_spool.require_capacity()


def get_graded_part(
    services: CourseServices, principal: Principal, course_id: str, assignment_id: str, name: str
) -> Part:
    """Return the offering's part that `name` refers to, or raise NotFoundError."""
    offering = services.offerings.get_offering(principal, course_id, assignment_id)
    loaded_assignment = services.assignments.get_assignment(course_id, assignment_id)
    return select_graded_part(loaded_assignment, offering.points, name)


def select_graded_part(
    loaded_assignment: LoadedAssignment, graded_ids: Container[str], name: str
) -> Part:
    """Return the part that `name` refers to, or raise NotFoundError if it is not graded."""
    part_id = loaded_assignment.grader.find_part_id(name)
    if part_id is None or part_id not in graded_ids:
        raise NotFoundError(f"This course grades no part {name[:40]!r} in {loaded_assignment.id}.")
    return loaded_assignment.assignment.parts[part_id]


def create_original_response(content: FileContent) -> Response:
    """Return the file as an opaque attachment, whatever its name or its content claims."""
    response = create_download_response(content.name, content.data)
    response.headers.update({**_INERT_HEADERS, "Content-Type": "application/octet-stream"})
    return response


def create_png_response(data: bytes) -> Response:
    """Return a PNG image for display."""
    headers = {**_INERT_HEADERS, "Cache-Control": "private, no-cache"}
    return Response(data, headers=headers, media_type="image/png")
