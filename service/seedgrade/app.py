"""The ASGI application, which combines the API, the pages and LTI."""

import gc
import logging
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.concurrency import run_in_threadpool

from seedgrade.api import DESCRIPTION, checking, health, submissions
from seedgrade.api.openapi import customize_openapi
from seedgrade.catalog import Catalog
from seedgrade.courses.services import CourseServices
from seedgrade.http.app_state import AppState
from seedgrade.http.deferred_routes import DeferredRoutes, Installer
from seedgrade.http.problems import register_error_handlers
from seedgrade.http.request_body import BodyLimitMiddleware
from seedgrade.http.request_logging import RequestLoggingMiddleware
from seedgrade.lti.app_state import LtiState
from seedgrade.settings import Settings
lazy from seedgrade.api.course_endpoints import install_course_api
lazy from seedgrade.lti.endpoints import install_lti_endpoints
lazy from seedgrade.web import install_pages

ADMIN_TOKEN_FILE = "admin-token"

logger = logging.getLogger("service")


def create_app(settings: Settings | None = None) -> FastAPI:
    """Build the application from `settings`, or from the environment if it is None."""
    app_state = AppState(settings or Settings.from_environment())
    lti_state = LtiState(app_state)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        app_state.services.start_serving()
        lti_state.outbox_worker.start()
        try:
            yield
        finally:
            await run_in_threadpool(lti_state.close)
            await run_in_threadpool(app_state.close)

    app = FastAPIOffline(
        title="seedgrade",
        version=version("seedgrade"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/static",
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        # Traces would hold full URLs, which can identify a student.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.services = app_state
    app.state.lti = lti_state
    register_error_handlers(app)
    # Endpoints are matched in order. These are the most frequent, and the first after a restart.
    for module in (checking, submissions, health):
        app.include_router(module.router)
    customize_openapi(app, app_state.catalog)
    app.state.deferred_routes = DeferredRoutes(app, _import_installers)
    app.add_middleware(BodyLimitMiddleware)
    app.add_middleware(RequestLoggingMiddleware, metrics=app_state.metrics)
    return app


def _import_installers() -> list[Installer]:
    return [install_course_api, install_lti_endpoints, install_pages]


def create_worker() -> FastAPI:
    """Build the application for a server process, which also works in idle time."""
    app = create_app()
    app.state.services.services.preparer.start()
    # Requests in flight hold thousands of short-lived objects, and hardly any form a cycle.
    gc.set_threshold(50_000)
    # A busy thread then blocks the event loop for 1 ms at a time, not 5.
    sys.setswitchinterval(0.001)
    threading.Thread(target=_warm_up, args=[app.state.services.catalog], name="warm-up").start()
    return app


def _warm_up(catalog: Catalog) -> None:
    """Load every assignment and endpoint, so that later requests don't have to."""
    for error in catalog.list_load_errors():
        logger.error("%s", error)
    _import_installers()
    # Exclude imported modules from garbage collection, which would pause every request.
    gc.freeze()


def prepare_server() -> None:
    """Validate the settings, migrate the database and create the first admin token.

    Runs once, before the worker processes start.
    """
    settings = Settings.from_environment()
    with CourseServices(settings, Catalog(settings.assignments)) as services:
        token = services.accounts.create_first_admin_token()
    if token is None:
        return
    if sys.stdout.isatty():
        print(f"\nThe admin token, shown only this once: {token}\n", flush=True)
        return
    # Redirected output usually ends up in a log, which must not contain the token.
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = settings.data_dir.resolve() / ADMIN_TOKEN_FILE
    with open(path, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        print(token, file=file)
    logger.info("The new admin token is in %s. Keep it somewhere safe, and delete the file.", path)
