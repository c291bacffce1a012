"""The application's long-lived objects, and the dependencies that provide them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool

from seedgrade.catalog import Catalog
from seedgrade.courses.services import CourseServices
from seedgrade.grading.report import Report
from seedgrade.http.backlog import Backlog
from seedgrade.http.metrics import Metrics
from seedgrade.http.practice_checks import PracticeChecker
from seedgrade.http.request_body import get_body_size
from seedgrade.rate_limit import (
    MAX_CHECKS_PER_MINUTE,
    MAX_SUBMISSIONS_PER_MINUTE,
    RateLimiter,
    compute_request_weight,
)
from seedgrade.settings import Settings

_SOLUTION_THREAD_COUNT = 2


class AppState:
    """The catalog, course services, metrics and rate limiters of one application."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.catalog = Catalog(settings.assignments)
        self.services = CourseServices(settings, self.catalog)
        self.metrics = Metrics()
        self._practice_checker = PracticeChecker(self.services.workers, self.metrics)
        self._solution_backlog = Backlog()
        self._solution_executor = ThreadPoolExecutor(_SOLUTION_THREAD_COUNT, "solutions")
        is_rate_limited = settings.rate_limit == "on"
        self.check_rate_limiter = RateLimiter(
            MAX_CHECKS_PER_MINUTE if is_rate_limited else None, "checks"
        )
        self.submission_rate_limiter = RateLimiter(
            MAX_SUBMISSIONS_PER_MINUTE if is_rate_limited else None, "submissions"
        )

    async def check_practice_answers(
        self, request: Request, assignment_id: str, answers: dict[str, object] | bytes
    ) -> Report:
        """Grade `answers` without an account, subject to rate limits and practice restrictions."""
        body_size = get_body_size(request)
        self.check_rate_limiter.consume_tokens(
            request.client.host if request.client else None,
            compute_request_weight(body_size),
        )
        loaded_assignment = self.catalog.get(assignment_id)
        practice = self.services.practice
        restrictions = practice.get_cached_restrictions(assignment_id) or await run_in_threadpool(
            practice.require_practice_enabled, assignment_id
        )
        return await self._practice_checker.grade_answers(
            loaded_assignment, restrictions, answers, body_size
        )

    async def render_solution[T](self, render: Callable[[], T]) -> T:
        """Call `render` off the threads that serve other pages, since a whole class may at once."""
        with self._solution_backlog.reserve_slot():
            return await asyncio.wrap_future(self._solution_executor.submit(render))

    def close(self) -> None:
        """Stop background work and close the database."""
        self._solution_executor.shutdown(wait=False, cancel_futures=True)
        self.services.close()


def get_app_state(request: Request) -> AppState:
    """Return the state of the application that received `request`."""
    app_state: AppState = request.app.state.services
    return app_state


async def _provide_app_state(request: Request) -> AppState:
    return get_app_state(request)


async def _provide_services(request: Request) -> CourseServices:
    return get_app_state(request).services


AppStateDep = Annotated[AppState, Depends(_provide_app_state)]
ServicesDep = Annotated[CourseServices, Depends(_provide_services)]
