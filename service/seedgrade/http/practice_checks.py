"""Grading of practice checks from the event loop: inline if correct, otherwise in a worker."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable
from concurrent.futures import Future
from typing import Any

from cachetools import LRUCache

from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.offerings.practice import PracticeRestrictions
from seedgrade.courses.offerings.practice_task import (
    PracticeResult,
    PracticeTask,
    decode_practice_answers,
    grade_practice,
)
from seedgrade.courses.worker_client import WorkerClient
from seedgrade.grading.report import Report
from seedgrade.http.backlog import Backlog
from seedgrade.http.metrics import Metrics
from seedgrade.workers.pool import Priority

# A larger body can take a second to parse, so a worker does it.
MAX_INLINE_BYTES = 64 * 1024
_MAX_CACHED_BODY_BYTES = 4096
_MAX_CACHED_REPORTS = 1000

type _QueuedCheck = tuple[PracticeTask, asyncio.Future[Future[PracticeResult]]]


class PracticeChecker:
    """Grades practice checks. Only the event loop's thread uses it."""

    def __init__(self, workers: WorkerClient, metrics: Metrics) -> None:
        self._workers = workers
        self._metrics = metrics
        self._backlog = Backlog()
        self._queued_checks: dict[LoadedAssignment, list[_QueuedCheck]] = defaultdict(list)
        # Classmates who are right, or who make the same slip, often send the same body.
        self._reports = LRUCache[Hashable, Report](_MAX_CACHED_REPORTS)

    async def grade_answers(
        self,
        loaded_assignment: LoadedAssignment,
        restrictions: PracticeRestrictions,
        answers: dict[str, Any] | bytes,
        body_size: int,
    ) -> Report:
        """Grade raw `answers`, or a request body. The caller must not modify the report."""
        cache_key = None
        if isinstance(answers, bytes) and body_size <= _MAX_CACHED_BODY_BYTES:
            cache_key = (loaded_assignment, restrictions.is_offered, restrictions.secrets, answers)
            if cache_key in self._reports:
                return self._reports[cache_key]
        result = await self._compute_result(
            loaded_assignment, PracticeTask(restrictions, answers), body_size
        )
        if cache_key and result.is_complete:
            self._reports[cache_key] = result.report
        return result.report

    async def _compute_result(
        self, loaded_assignment: LoadedAssignment, task: PracticeTask, body_size: int
    ) -> PracticeResult:
        restrictions, answers = task
        if body_size <= MAX_INLINE_BYTES:
            raw_answers = decode_practice_answers(answers)
            submission = loaded_assignment.grader.parse_answers(raw_answers)
            if not restrictions.needs_diagnosis(loaded_assignment, submission):
                report = restrictions.grade_answers(loaded_assignment, submission)
                return PracticeResult(report, is_complete=True)
        self._metrics.cold_gradings.inc()
        with self._backlog.reserve_slot():
            return await self._run_task(loaded_assignment, task)

    async def _run_task(
        self, loaded_assignment: LoadedAssignment, task: PracticeTask
    ) -> PracticeResult:
        """Run `task` in a worker, with the others from this iteration of the event loop."""
        loop = asyncio.get_running_loop()
        if not self._queued_checks:
            loop.call_soon(self._submit_checks)
        submitted: asyncio.Future[Future[PracticeResult]] = loop.create_future()
        self._queued_checks[loaded_assignment].append((task, submitted))
        return await asyncio.wrap_future(await submitted)

    def _submit_checks(self) -> None:
        while self._queued_checks:
            loaded_assignment, checks = self._queued_checks.popitem()
            tasks = [task for task, _ in checks]
            futures = self._workers.submit_all(
                loaded_assignment, grade_practice, tasks, Priority.PRACTICE
            )
            for (_, submitted), future in zip(checks, futures, strict=True):
                if not submitted.cancelled():
                    submitted.set_result(future)
