"""Size limits and JSON parsing for request bodies."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seedgrade.bulk.importers.sources import MAX_FILE_BYTES, MEGABYTE
from seedgrade.grading.parsing.submission_json import MAX_BYTES, InvalidSubmissionError, decode_json
from seedgrade.http.problems import ProblemError, convert_to_problem

_BYTES_READ = "seedgrade.bytes_read"


def allow_uploads[Endpoint: Callable[..., Any]](endpoint: Endpoint) -> Endpoint:
    """Raise the body size limit of `endpoint` to MAX_FILE_BYTES."""
    vars(endpoint)["max_body_bytes"] = MAX_FILE_BYTES
    return endpoint


def bypass_dependencies[Endpoint: Callable[..., Any]](endpoint: Endpoint) -> Endpoint:
    """Make JsonRoute call `endpoint` without FastAPI's dependency solver, for throughput.

    The endpoint takes only `request` and string path parameters, and returns a Response.
    """
    vars(endpoint)["bypasses_dependencies"] = True
    return endpoint


def get_body_size(request: Request) -> int:
    """Return the number of body bytes received so far."""
    byte_count: int = request.scope.get(_BYTES_READ, 0)
    return byte_count


class BodyLimitMiddleware:
    """Rejects an oversized body by its Content-Length, or as soon as the limit is passed.

    Starlette's own limiter responds in plain text and doesn't state the limit.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection."""
        if scope["type"] != "http" or scope["method"] == "GET":
            return await self.app(scope, receive, send)
        declared_length = next(
            (int(value) for name, value in scope["headers"] if name == b"content-length"), 0
        )
        scope[_BYTES_READ] = 0

        async def receive_limited() -> Message:
            # Routing has happened by the time anything reads the body.
            limit = getattr(scope.get("endpoint"), "max_body_bytes", MAX_BYTES)
            if declared_length <= limit:
                message = await receive()
                scope[_BYTES_READ] += len(message.get("body", b""))
                if scope[_BYTES_READ] <= limit:
                    return message
            raise ProblemError(
                413, f"The body is larger than the limit of {limit // MEGABYTE} MiB."
            )

        return await self.app(scope, receive_limited, send)


class _JsonRequest(Request):
    async def json(self) -> object:
        try:
            return decode_json(await self.body())
        except InvalidSubmissionError as error:
            # FastAPI would replace any other exception with a message that names no cause.
            raise convert_to_problem(error) from error


class JsonRoute(APIRoute):
    """Parses a declared body as JSON whatever its content type, as `curl -d` requires.

    Use it only with bearer tokens: with cookies it would allow cross-site request forgery.
    """

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        """Return the function that handles requests to this endpoint."""

        async def call_directly(request: Request) -> Response:
            response: Response = await self.endpoint(request=request, **request.path_params)
            return response

        if getattr(self.endpoint, "bypasses_dependencies", False):
            return call_directly
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle

        async def handle_as_json(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_as_json
