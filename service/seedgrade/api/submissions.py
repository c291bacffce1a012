"""Endpoints that create and list graded submissions."""

import asyncio

from fastapi import Request, Response
from pydantic import TypeAdapter

from seedgrade.api.dependencies import OFFERING_PATH, PageLimit
from seedgrade.api.openapi import SUBMISSION_REQUEST
from seedgrade.courses import Page
from seedgrade.courses.domain.reported_seeds import decode_seeded_submission
from seedgrade.courses.pagination import DEFAULT_PAGE_SIZE
from seedgrade.courses.submissions.results import Submission
from seedgrade.http.api_dependencies import (
    CourseId,
    PrincipalDep,
    bearer_scheme,
    create_api_router,
    extract_token,
)
from seedgrade.http.app_state import ServicesDep, get_app_state
from seedgrade.http.request_body import bypass_dependencies
from seedgrade.http.responses import create_json_response
from seedgrade.rate_limit import compute_request_weight

router = create_api_router("Submitting", f"{OFFERING_PATH}/submissions")

_SUBMISSION_ADAPTER = TypeAdapter(Submission)  # Faster than inferring each value's type.
# `submit_answers` reads these headers itself, which is faster than a dependency for each.
_HEADERS = {
    "security": [{bearer_scheme.scheme_name: []}],
    "parameters": [
        {
            "name": "Idempotency-Key",
            "in": "header",
            "description": "Any text of your own. A retry with the same one is stored once.",
            "schema": {"type": "string"},
        }
    ],
}


@router.post(
    "",
    status_code=201,
    response_model=Submission,
    openapi_extra=SUBMISSION_REQUEST | _HEADERS,
    name="submit",
)
@bypass_dependencies
async def submit_answers(course: CourseId, assignment: str, request: Request) -> Response:
    """Grade and store a student's answers.

    201 means that the submission is committed; 409, that the assignment is closed or every part
    sent is locked. `course` may be `-`, for the token's own course.
    """
    app_state = get_app_state(request)
    token = extract_token(await bearer_scheme(request))
    body = await request.body()
    app_state.submission_rate_limiter.consume_tokens(hash(token), compute_request_weight(len(body)))
    answers, seeds = decode_seeded_submission(body)
    idempotency_key = request.headers.get("idempotency-key")
    future = app_state.services.submissions.submit_answers(
        token, course, assignment, answers, idempotency_key, seeds=seeds
    )
    content = _SUBMISSION_ADAPTER.dump_json(await asyncio.wrap_future(future))
    return Response(content, 201, media_type="application/json")


@router.get("", response_model=Page[Submission])
def list_submissions(
    principal: PrincipalDep,
    course: CourseId,
    assignment: str,
    services: ServicesDep,
    student: str | None = None,
    section: str | None = None,
    cursor: str | None = None,
    limit: PageLimit = DEFAULT_PAGE_SIZE,
) -> Response:
    """List your submissions, or everybody's for staff, oldest first. Pass `next` as `cursor`."""
    return create_json_response(
        services.submissions.list_submissions(
            principal, course, assignment, student, cursor, limit, section
        )
    )
