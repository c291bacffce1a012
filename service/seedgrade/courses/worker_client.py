"""The course services' access to the worker pool."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import Any

from seedgrade.catalog import LoadedAssignment
from seedgrade.settings import Settings
from seedgrade.store import grading_incidents
from seedgrade.store.database import Database, UnavailableError
from seedgrade.workers.execution import TaskCall
from seedgrade.workers.limits import WorkerLimits
from seedgrade.workers.pool import Priority, get_shared_pool


class WorkerClient:
    """Runs functions in worker processes, and records for staff the limits that they exceed.

    A function must be defined at module level. Its first argument is the loaded assignment, and
    its other arguments and its result must pickle. Its future raises the function's `UserError`,
    or else `TaskFailedError`.
    """

    def __init__(self, settings: Settings, database: Database, now: Callable[[], datetime]) -> None:
        limits = WorkerLimits(settings.grading_seconds, settings.grading_megabytes)
        self._pool = get_shared_pool(
            settings.grading_workers or os.process_cpu_count() or 1, limits
        )
        self._database = database
        self._now = now

    @property
    def is_idle(self) -> bool:
        """Whether no worker is running a task."""
        return self._pool.is_idle

    def submit[Result](
        self,
        loaded_assignment: LoadedAssignment,
        function: Callable[..., Result],
        *arguments: Any,
        priority: Priority = Priority.BACKGROUND,
    ) -> Future[Result]:
        """Queue `function(loaded_assignment, *arguments)`."""
        calls = [TaskCall(function, arguments)]
        return self._pool.submit_calls(loaded_assignment, calls, priority, self._report_incident)[0]

    def submit_all[Argument, Result](
        self,
        loaded_assignment: LoadedAssignment,
        function: Callable[[LoadedAssignment, Argument], Result],
        arguments: Iterable[Argument],
        priority: Priority = Priority.BACKGROUND,
    ) -> list[Future[Result]]:
        """Queue `function(loaded_assignment, argument)` for each of `arguments`."""
        calls = [TaskCall(function, (argument,)) for argument in arguments]
        return self._pool.submit_calls(loaded_assignment, calls, priority, self._report_incident)

    def set_setup_call(
        self, loaded_assignment: LoadedAssignment, function: Callable[..., None], *arguments: Any
    ) -> None:
        """Have each worker call `function` once, before its next task of this assignment."""
        self._pool.set_setup_call(loaded_assignment.version, TaskCall(function, arguments))

    def _report_incident(self, loaded_assignment: LoadedAssignment, message: str) -> None:
        # In a thread, because the holder of SQLite's write lock may be waiting for this worker.
        arguments = (loaded_assignment.version, message)
        threading.Thread(target=self._save_incident, args=arguments, daemon=True).start()

    def _save_incident(self, version: str, message: str) -> None:
        with suppress(UnavailableError), self._database.write("incidents") as connection:
            grading_incidents.save_incident(connection, version, message, self._now())
