"""Request logging, request metrics, and the response to an unhandled exception."""

import asyncio
import logging
import random
from http import HTTPMethod
from time import perf_counter

from fastapi import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from seedgrade.http.metrics import Metrics
from seedgrade.http.problems import ProblemError, render_problem

logger = logging.getLogger("service.requests")

# A path or a query may hold a token, so only the route's pattern and these are ever logged.
_LOGGED_PARAMETERS = ("course", "assignment")
_METHODS = frozenset(HTTPMethod)
_NOSNIFF_HEADER = (b"x-content-type-options", b"nosniff")
_NO_STORE_HEADER = (b"cache-control", b"no-store")


class RequestLoggingMiddleware:
    """Assigns each request an id, logs it, and converts an unhandled exception to a 500."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app = app
        self.metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one ASGI connection."""
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start_time = perf_counter()
        request_id = f"{random.getrandbits(64):016x}"
        status = 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = [*message.get("headers", ()), (b"x-request-id", request_id.encode())]
                if scope["path"].startswith("/api/"):
                    headers += (_NOSNIFF_HEADER, _NO_STORE_HEADER)
                message["headers"] = headers
            await send(message)

        try:
            await self.app(scope, receive, send_with_headers)
        except asyncio.CancelledError:
            # The server is stopping, and would otherwise answer with a plain-text 500.
            if status:
                raise
            problem = ProblemError(503, "The service is restarting. Try again shortly.")
            await render_problem(Request(scope), problem)(scope, receive, send_with_headers)
        except Exception:
            if status:
                raise
            logger.exception("request failed", extra={"request_id": request_id})
            problem = ProblemError(
                500, f"The server failed. Its log has the cause, under {request_id}."
            )
            await render_problem(Request(scope), problem)(scope, receive, send_with_headers)
        finally:
            self._record_request(scope, request_id, status, perf_counter() - start_time)

    def _record_request(self, scope: Scope, request_id: str, status: int, seconds: float) -> None:
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in _METHODS else "other"
        self.metrics.observe_request(method, route, status, seconds)
        if not logger.isEnabledFor(logging.INFO):
            return
        fields = {
            "request_id": request_id,
            "method": method,
            "route": route,
            "status": status,
            "ms": round(seconds * 1000, 2),
        }
        if status < 400:  # In a failed request they may be arbitrary text, such as a token.
            parameters = scope.get("path_params", {})
            fields.update((k, parameters[k]) for k in _LOGGED_PARAMETERS if k in parameters)
        # `logger.info` would also walk the stack to find this line, on every request.
        logger.handle(
            logger.makeRecord(logger.name, logging.INFO, "", 0, "request", (), None, extra=fields)
        )
