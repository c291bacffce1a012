"""Fair scheduling of tasks on worker processes."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from queue import SimpleQueue
from typing import Any

from seedgrade.catalog import LoadedAssignment
from seedgrade.workers.execution import TaskCall, TaskError, TaskFailedError
from seedgrade.workers.limits import WorkerLimits
from seedgrade.workers.process import WorkerProcess

MAX_BATCH_SIZE = 128
# After a worker is killed or dies, its assignment is graded without diagnosis for this long.
DIAGNOSIS_PAUSE_SECONDS = 60.0
_MAX_CRASHES_PER_TASK = 3
_SPARE_WORKER_COUNT = 2
_PREPARATION_TIMEOUT_FACTOR = 3

logger = logging.getLogger("service.workers")

type IncidentHandler = Callable[[LoadedAssignment, str], None]


class Priority(IntEnum):
    """The order in which one assignment's tasks run."""

    VERDICT = 0  # A submission that is known to need no diagnosis.
    SUBMISSION = 1
    PRACTICE = 2
    BACKGROUND = 3
    PREPARATION = 4  # Work for a whole assignment, which may take longer than one grading.


@dataclass(eq=False)
class _Task:
    call: TaskCall
    future: Future[Any] = field(default_factory=Future)
    crash_count: int = 0


@dataclass(eq=False)
class _TaskQueue:
    """The waiting tasks of one assignment and priority.

    Attributes:
        batch_size: Doubles while whole batches fit in a worker's time slice.
    """

    loaded_assignment: LoadedAssignment
    priority: Priority
    on_incident: IncidentHandler
    tasks: deque[_Task] = field(default_factory=deque)
    batch_size: int = 1
    served_at: float = 0.0
    running_count: int = 0

    def pop_batch(self) -> list[_Task]:
        """Remove the next tasks. One that was in a crashed batch runs alone."""
        size = 1 if self.tasks[0].crash_count else min(self.batch_size, len(self.tasks))
        return [self.tasks.popleft() for _ in range(size)]


class WorkerPool:
    """Runs tasks in worker processes, each of which starts when it is first needed. Thread-safe.

    One assignment can occupy `size` workers, and so can background work. Practice checks can
    occupy one more, so one assignment doesn't block the others' checks. A last worker is kept from
    them, so anonymous callers never block submissions.
    """

    def __init__(self, size: int, limits: WorkerLimits) -> None:
        self.size = size
        self._limits = limits
        self._lock = threading.Lock()
        self._queues: dict[tuple[LoadedAssignment, Priority, IncidentHandler], _TaskQueue] = {}
        self._idle_indexes = set(range(size + _SPARE_WORKER_COUNT))
        self._inboxes: dict[int, SimpleQueue[tuple[_TaskQueue, list[_Task]] | None]] = {}
        self._batch_sizes: dict[tuple[str, Priority], int] = {}
        self._diagnosis_resumes_at: dict[str, float] = {}
        self._setup_calls: dict[str, TaskCall] = {}

    def submit_calls(
        self,
        loaded_assignment: LoadedAssignment,
        calls: Iterable[TaskCall],
        priority: Priority,
        on_incident: IncidentHandler,
    ) -> list[Future[Any]]:
        """Queue `calls`, and return their futures. A future can be cancelled while it waits.

        `on_incident` receives a sentence for staff whenever the assignment exceeds a limit.
        """
        tasks = [_Task(call) for call in calls]
        key = (loaded_assignment, priority, on_incident)
        with self._lock:
            if key not in self._queues:
                batch_size = self._batch_sizes.get((loaded_assignment.version, priority), 1)
                self._queues[key] = _TaskQueue(*key, batch_size=batch_size)
            self._queues[key].tasks += tasks
            self._dispatch_batches()
        return [task.future for task in tasks]

    def set_setup_call(self, version: str, call: TaskCall) -> None:
        """Have each worker run `call` once, before its next task of the assignment `version`."""
        self._setup_calls[version] = call

    @property
    def is_idle(self) -> bool:
        """Whether no worker is running a task."""
        return len(self._idle_indexes) == self.size + _SPARE_WORKER_COUNT

    def close(self) -> None:
        """End each worker process after its current batch."""
        with self._lock:
            for inbox in self._inboxes.values():
                inbox.put(None)

    def _dispatch_batches(self) -> None:
        while self._idle_indexes and (queue := self._select_queue()):
            batch = [task for task in queue.pop_batch() if _mark_running(task.future)]
            if not batch:
                continue
            index = min(self._idle_indexes)
            self._idle_indexes.remove(index)
            queue.running_count += 1
            queue.served_at = time.monotonic()
            if index not in self._inboxes:
                self._inboxes[index] = SimpleQueue()
                name = f"worker {index}"
                threading.Thread(target=self._serve, args=[index], name=name, daemon=True).start()
            self._inboxes[index].put((queue, batch))

    def _select_queue(self) -> _TaskQueue | None:
        """Return the queue to serve next: that of the assignment with the fewest workers."""
        worker_counts: Counter[str] = Counter()
        priority_counts: Counter[Priority] = Counter()
        for key, queue in list(self._queues.items()):
            worker_counts[queue.loaded_assignment.version] += queue.running_count
            priority_counts[queue.priority] += queue.running_count
            if not queue.tasks and not queue.running_count:
                del self._queues[key]
                self._batch_sizes[queue.loaded_assignment.version, queue.priority] = (
                    queue.batch_size
                )
        eligible_queues = [
            queue
            for queue in self._queues.values()
            if queue.tasks
            and worker_counts[queue.loaded_assignment.version] < self.size
            and priority_counts[queue.priority] < self._get_worker_limit(queue.priority)
        ]
        return min(
            eligible_queues,
            key=lambda queue: (
                queue.priority >= Priority.BACKGROUND,
                worker_counts[queue.loaded_assignment.version],
                queue.priority,
                queue.served_at,
            ),
            default=None,
        )

    def _get_worker_limit(self, priority: Priority) -> int:
        if priority < Priority.PRACTICE:
            return self.size + _SPARE_WORKER_COUNT
        return self.size + 1 if priority == Priority.PRACTICE else self.size

    def _serve(self, index: int) -> None:
        process = WorkerProcess(self._limits)
        while message := self._inboxes[index].get():
            queue, batch = message
            results, incidents = self._run_batch(process, queue, batch)
            with self._lock:
                queue.tasks.extendleft(reversed(batch[len(results) :]))
                queue.running_count -= 1
                self._idle_indexes.add(index)
                self._dispatch_batches()
            for incident in incidents:
                logger.warning("Assignment %s is slow. %s", queue.loaded_assignment.id, incident)
                queue.on_incident(queue.loaded_assignment, incident)
            for task, result in zip(batch, results, strict=False):
                if isinstance(result, TaskError):
                    task.future.set_exception(result.build_exception())
                else:
                    task.future.set_result(result)
        process.stop()

    def _run_batch(
        self, process: WorkerProcess, queue: _TaskQueue, batch: list[_Task]
    ) -> tuple[list[Any], list[str]]:
        """Return the results of a prefix of `batch`, and the limits that were exceeded."""
        version = queue.loaded_assignment.version
        diagnose = time.monotonic() >= self._diagnosis_resumes_at.get(version, 0)
        calls = [task.call for task in batch]
        is_preparation = queue.priority == Priority.PREPARATION
        timeout_factor = _PREPARATION_TIMEOUT_FACTOR if is_preparation else 1
        try:
            results, incidents = process.run_batch(
                queue.loaded_assignment.locator,
                calls,
                diagnose,
                timeout_seconds=self._limits.timeout_seconds * timeout_factor,
                setup_call=self._setup_calls.get(version),
            )
        except Exception as error:
            if is_preparation:  # Grading works without it.
                return [TaskError(TaskFailedError, (repr(error),), {})], []
            return self._handle_crash(version, batch, error, diagnose)
        if len(results) < len(batch):
            queue.batch_size = len(results)
        elif len(batch) >= queue.batch_size:
            queue.batch_size = min(2 * queue.batch_size, MAX_BATCH_SIZE)
        return results, incidents

    def _handle_crash(
        self, version: str, batch: list[_Task], error: Exception, diagnose: bool
    ) -> tuple[list[Any], list[str]]:
        """Retry `batch`, then retry it without diagnosis, and then fail it."""
        for task in batch:
            task.crash_count += 1
        is_timeout = isinstance(error, TimeoutError)
        if is_timeout:
            incident = f"A grading was killed after {self._limits.timeout_seconds:g} s."
        elif batch[0].crash_count > 1:
            incident = "A grading ended its worker process."
        else:
            # The first death may have an outside cause, such as a signal to the process group.
            logger.warning("A worker process ended: %r", error)
            return [], []
        self._diagnosis_resumes_at[version] = time.monotonic() + DIAGNOSIS_PAUSE_SECONDS
        is_final = (is_timeout and not diagnose) or batch[0].crash_count >= _MAX_CRASHES_PER_TASK
        if is_final and len(batch) == 1:
            return [TaskError(TaskFailedError, (f"{incident} {error!r}",), {})], [incident]
        return [], [incident]


@cache
def get_shared_pool(size: int, limits: WorkerLimits) -> WorkerPool:
    """Return this process's pool for a configuration. Its workers end with the process."""
    return WorkerPool(size, limits)


def _mark_running(future: Future[Any]) -> bool:
    """Return False if `future` was cancelled. A requeued task's future is already running."""
    return future.running() or future.set_running_or_notify_cancel()
