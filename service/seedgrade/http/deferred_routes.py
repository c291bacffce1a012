"""Endpoints that are imported after the server starts, since building them takes a second."""

from collections.abc import Callable, Sequence
from typing import Any

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.routing import BaseRoute, Match
from starlette.types import Receive, Scope, Send

type Installer = Callable[[FastAPI], None]


class DeferredRoutes(BaseRoute):
    """A catch-all route that replaces itself with the real ones, on the first request for one.

    Args:
        app: The application. Its existing routes are served meanwhile.
        import_installers: Imports and returns the functions that add routes to `app`.
    """

    def __init__(self, app: FastAPI, import_installers: Callable[[], Sequence[Installer]]) -> None:
        self._app = app
        self._import_installers = import_installers
        self._generate_openapi = app.openapi
        app.openapi = self._generate_complete_openapi  # type: ignore[method-assign]
        app.routes.append(self)

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Match every request."""
        return Match.FULL, {}

    async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Import the endpoints off the event loop, install them, and route the request again."""
        await run_in_threadpool(self._import_installers)
        self.install_routes()
        await self._app.router(scope, receive, send)

    def install_routes(self) -> None:
        """Add the real routes, unless they are there already. Not thread-safe."""
        if self not in self._app.routes:
            return
        installers = self._import_installers()
        self._app.routes.remove(self)
        for install in installers:
            install(self._app)

    def _generate_complete_openapi(self) -> dict[str, Any]:
        self.install_routes()
        return self._generate_openapi()
