"""One worker process, as the server sees it."""

import multiprocessing
from multiprocessing.context import BaseContext
from typing import Any, cast

lazy from pebble import ProcessPool

from seedgrade.catalog.loaded_assignment import AssignmentLocator
from seedgrade.workers.execution import BatchResult, TaskCall, run_batch
from seedgrade.workers.limits import WorkerLimits


class WorkerProcess:
    """A Pebble pool of one process, which starts on first use and is replaced if it dies.

    A pool for each process lets the scheduler choose the worker, and so keep few caches warm.
    """

    def __init__(self, limits: WorkerLimits) -> None:
        self._limits = limits
        self._pool: ProcessPool | None = None
        self._prepared_locators: set[AssignmentLocator] = set()

    def run_batch(
        self,
        locator: AssignmentLocator,
        calls: list[TaskCall],
        diagnose: bool,
        timeout_seconds: float,
        setup_call: TaskCall | None,
    ) -> BatchResult:
        """Run a prefix of `calls` in the process, and block until it returns.

        `setup_call` runs first, unless it has run for `locator` in this process.

        Raises:
            TimeoutError: The process was killed after `timeout_seconds`.
            Exception: The process died, or could not start.
        """
        if self._pool is None:
            self._pool = ProcessPool(max_workers=1, context=cast(Any, _get_process_context()))
        try:
            if setup_call and locator not in self._prepared_locators:
                self._prepared_locators.add(locator)
                arguments = (self._limits, locator, [setup_call], False)
                self._pool.schedule(run_batch, arguments, timeout=timeout_seconds).result()
            arguments = (self._limits, locator, calls, diagnose)
            return self._pool.schedule(run_batch, arguments, timeout=timeout_seconds).result()
        except Exception:
            self.stop()
            raise

    def stop(self) -> None:
        """End the process. The next batch starts another."""
        pool, self._pool = self._pool, None
        self._prepared_locators.clear()
        if pool is not None:
            pool.stop()  # type: ignore[no-untyped-call]
            pool.join()


def _get_process_context() -> BaseContext:
    if "forkserver" not in multiprocessing.get_all_start_methods():
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["seedgrade.workers.preload", "__main__"])
    return context
