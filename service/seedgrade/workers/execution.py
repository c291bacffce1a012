"""The code that runs inside a worker process."""

import copy
import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from seedgrade.catalog import LoadedAssignment
from seedgrade.catalog.loaded_assignment import AssignmentLocator
from seedgrade.catalog.locators import load_located
from seedgrade.errors import UserError
from seedgrade.grading.slip_guard import current_slip_guard
from seedgrade.workers.limits import CpuTimeExceededError, LimitMonitor, WorkerLimits

# A batch returns its finished calls after this long, so that a slow call delays few others.
TIME_SLICE_SECONDS = 0.05


class TaskFailedError(Exception):
    """A task exceeded a limit even without diagnosis, or it raised an unexpected exception."""


class TaskCall(NamedTuple):
    """A module-level function, and its arguments after the loaded assignment."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class TaskError:
    """An exception in a form that pickles, whatever the signature of its constructor."""

    error_type: type[Exception]
    arguments: tuple[Any, ...]
    attributes: dict[str, Any]

    def build_exception(self) -> Exception:
        """Recreate the exception."""
        error = self.error_type.__new__(self.error_type)
        error.args = self.arguments
        vars(error).update(self.attributes)
        return error


class BatchResult(NamedTuple):
    """The return value or `TaskError` of each call that ran, and the limits that were exceeded."""

    results: list[Any]
    incidents: list[str]


def run_batch(
    limits: WorkerLimits, locator: AssignmentLocator, calls: list[TaskCall], diagnose: bool
) -> BatchResult:
    """Run `calls` in order, at least one, until TIME_SLICE_SECONDS have passed."""
    monitor = _initialize_process(limits)
    deadline = time.monotonic() + TIME_SLICE_SECONDS
    results: list[Any] = []
    for call in calls:
        try:
            results.append(_run_call(monitor, load_located(locator), call, diagnose))
        except UserError as error:
            results.append(TaskError(type(error), error.args, vars(error)))
        except Exception, SystemExit, CpuTimeExceededError:
            results.append(TaskError(TaskFailedError, (traceback.format_exc(),), {}))
        if time.monotonic() > deadline:
            break
    return BatchResult(results, monitor.pop_incidents())


def _run_call(
    monitor: LimitMonitor, loaded_assignment: LoadedAssignment, call: TaskCall, diagnose: bool
) -> Any:
    if diagnose:
        try:
            with monitor.limit_task(loaded_assignment.version):
                return call.function(loaded_assignment, *call.arguments)
        except CpuTimeExceededError, MemoryError:
            pass
    verdict_assignment = copy.copy(loaded_assignment)
    verdict_assignment.grader = loaded_assignment.grader.without_diagnosis()
    # Only the pool's timeout applies here: a verdict is worth more time than a diagnosis.
    return call.function(verdict_assignment, *call.arguments)


@cache
def _initialize_process(limits: WorkerLimits) -> LimitMonitor:
    # Pebble's handler is Python code, which doesn't run during a call into a compiled library.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    monitor = LimitMonitor(limits)
    monitor.install()
    current_slip_guard.set(monitor)
    return monitor


def _exit_with_parent() -> None:
    """End this process when the server is killed, even during a task that never returns."""
    parent = multiprocessing.parent_process()
    assert parent is not None, "only a worker process runs batches"
    parent.join()
    os._exit(1)
