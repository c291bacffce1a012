"""Conversion of exceptions to RFC 9457 problem documents."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from seedgrade.bulk.import_errors import FileTooLargeError, replace_control_characters
from seedgrade.catalog import BrokenAssignmentError, UnknownAssignmentError
from seedgrade.courses import ConflictError, ForbiddenError, NotFoundError, UnauthenticatedError
from seedgrade.courses.versions import StaleVersionError
from seedgrade.errors import UserError
from seedgrade.grading.parsing.submission_json import (
    InvalidSubmissionError,
    SubmissionTooLargeError,
)
from seedgrade.json_codec import dump_json
from seedgrade.rate_limit import RateLimitError
from seedgrade.store.database import UnavailableError
from seedgrade.workers.execution import TaskFailedError

MEDIA_TYPE = "application/problem+json"

logger = logging.getLogger("service.problems")

_STATUSES: Mapping[type, int] = {
    UnauthenticatedError: 401,
    ForbiddenError: 403,
    NotFoundError: 404,
    UnknownAssignmentError: 404,
    ConflictError: 409,
    StaleVersionError: 412,
    SubmissionTooLargeError: 413,
    FileTooLargeError: 413,
    UserError: 422,
    UnavailableError: 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "5"}}
_DETAIL_BY_PHRASE = {
    "Not Found": "There is nothing at this address. The API's manual is at /docs.",
    "Method Not Allowed": "This address takes another method. The API's manual is at /docs.",
}
_MAX_VALIDATION_ERRORS = 5


@dataclass
class ProblemDocument:
    """RFC 9457. `detail` is a sentence to show to the user."""

    type: str
    title: str
    status: int
    detail: str


class ProblemError(HTTPException):
    """An HTTP error that is rendered as a problem document."""

    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, detail, {**_HEADERS.get(status, {}), **(headers or {})})
        self.title = HTTPStatus(status).phrase


def convert_to_problem(error: Exception) -> ProblemError:
    """Map `error` to an HTTP status and a message that is safe to show."""
    if isinstance(error, HTTPException):
        detail = _DETAIL_BY_PHRASE.get(error.detail, error.detail)
        return ProblemError(error.status_code, detail, error.headers)
    if isinstance(error, RequestValidationError):
        return ProblemError(422, _describe_validation_errors(error))
    if isinstance(error, ClientDisconnect):
        return ProblemError(400, "The body was cut off.")
    if isinstance(error, BrokenAssignmentError | TaskFailedError):
        # Its text can quote the reference solution.
        logger.error("%s", error)
        return ProblemError(503, "This assignment can't be graded now. The server's log says why.")
    if isinstance(error, RateLimitError):
        return ProblemError(429, str(error), {"Retry-After": str(error.retry_after_seconds)})
    if isinstance(error, InvalidSubmissionError) and error.malformed:
        return ProblemError(400, str(error))
    return ProblemError(
        next(
            _STATUSES[error_type] for error_type in type(error).__mro__ if error_type in _STATUSES
        ),
        str(error),
    )


def render_problem(request: Request, problem: ProblemError) -> Response:
    """Render `problem` as JSON, or with `app.state.error_page` for a browser outside the API."""
    render_error_page = getattr(request.app.state, "render_error_page", None)
    accepts_html = "text/html" in request.headers.get("accept", "")
    if render_error_page and accepts_html and not request.scope["path"].startswith("/api/"):
        response: Response = render_error_page(request, problem)
        return response
    detail = replace_control_characters(problem.detail)
    document = ProblemDocument("about:blank", problem.title, problem.status_code, detail)
    return Response(dump_json(document), problem.status_code, problem.headers, MEDIA_TYPE)


def register_error_handlers(app: FastAPI) -> None:
    """Make `app` respond to user errors with problem documents."""

    async def handle_error(request: Request, error: Exception) -> Response:
        return render_problem(request, convert_to_problem(error))

    for error_type in (
        UserError,
        TaskFailedError,
        HTTPException,
        RequestValidationError,
        ClientDisconnect,
    ):
        app.add_exception_handler(error_type, handle_error)


def _describe_validation_errors(error: RequestValidationError) -> str:
    """Name each invalid field, without echoing its value."""
    sentences = []
    for field_error in error.errors()[:_MAX_VALIDATION_ERRORS]:
        field_path = ".".join(
            str(segment)[:40] for segment in field_error["loc"][1:] or field_error["loc"]
        )
        message = {
            "extra_forbidden": "There is no such field",
            "model_type": "Input should be a JSON object",
            "model_attributes_type": "Input should be a JSON object",
        }.get(field_error["type"], field_error["msg"])
        sentences.append(f"{field_path}: {message}.")
    return " ".join(sentences)
