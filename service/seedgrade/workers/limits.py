"""The resource limits of a worker process, and the timer that enforces them from inside it."""

import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
lazy import resource

_TIMER_INTERVAL_SECONDS = 0.05
_EXTENDED_SLIP_LIMIT_FACTOR = 4


@dataclass(frozen=True)
class WorkerLimits:
    """Limits on one worker.

    The limits on a slip and on a task count CPU time, so that a busy machine changes no report.

    Attributes:
        task_cpu_seconds: The CPU time after which a task starts again without diagnosis.
        megabytes: The size of the process's heap. Only Linux enforces it.
    """

    task_cpu_seconds: float
    megabytes: int

    @property
    def slip_cpu_seconds(self) -> float:
        """The CPU time after which one slip is dropped."""
        return self.task_cpu_seconds / 8

    @property
    def timeout_seconds(self) -> float:
        """The wall-clock time after which the process is killed.

        It ends code that sleeps, or that loops inside a compiled library.
        """
        return self.task_cpu_seconds * 2.5


class SlipLimitError(Exception):
    """A slip exceeded a limit, in this run or an earlier one."""


class CpuTimeExceededError(BaseException):
    """A task or a slip ran out of CPU time. An author's `except Exception` doesn't catch it."""


class LimitMonitor:
    """Interrupts slips and tasks that exceed `limits`. It must run in the main thread."""

    def __init__(self, limits: WorkerLimits) -> None:
        self._limits = limits
        self._elapsed_seconds = 0.0  # CPU time, updated at each tick.
        self._task_deadline: float | None = None
        self._slip_deadline: float | None = None
        self._version = ""
        self._dropped_slips: dict[str, set[str]] = {}  # Slip ids by version.
        self._extended_versions: set[str] = set()
        self._incidents: list[str] = []

    def install(self) -> None:
        """Apply the memory limit to this process, and start the CPU timer."""
        if sys.platform == "win32":
            return
        if sys.platform == "linux":
            byte_count = self._limits.megabytes * 1024**2
            _, hard_limit = resource.getrlimit(resource.RLIMIT_DATA)
            if hard_limit == resource.RLIM_INFINITY or hard_limit > byte_count:
                resource.setrlimit(resource.RLIMIT_DATA, (byte_count, hard_limit))
        signal.signal(signal.SIGPROF, self._check_deadlines)
        signal.setitimer(signal.ITIMER_PROF, _TIMER_INTERVAL_SECONDS, _TIMER_INTERVAL_SECONDS)

    @contextmanager
    def limit_task(self, version: str) -> Iterator[None]:
        """Raise CpuTimeExceededError in the block, a task of assignment `version`, at its limit."""
        self._version = version
        self._slip_deadline = None
        self._task_deadline = time.process_time() + self._limits.task_cpu_seconds
        try:
            yield
        except CpuTimeExceededError:
            self._task_deadline = None
            seconds = self._limits.task_cpu_seconds
            self._incidents.append(f"A grading was stopped after {seconds:g} s of CPU time.")
            raise
        finally:
            self._task_deadline = None

    @contextmanager
    def limit_slip(self, slip_id: str) -> Iterator[None]:
        """Raise SlipLimitError if the block exceeds a limit, or if `slip_id` did so before."""
        if slip_id in self._dropped_slips.get(self._version, ()):
            raise SlipLimitError(slip_id)
        outer_deadline = self._slip_deadline
        seconds = self._limits.slip_cpu_seconds
        if self._version in self._extended_versions:
            seconds *= _EXTENDED_SLIP_LIMIT_FACTOR
        self._slip_deadline = time.process_time() + seconds
        try:
            yield
        except MemoryError:
            self._drop_slip(slip_id, f"{self._limits.megabytes:,} MB of memory")
        except CpuTimeExceededError:
            if self._task_deadline is not None and self._elapsed_seconds > self._task_deadline:
                raise
            self._drop_slip(slip_id, f"{seconds:g} s of CPU time")
        finally:
            self._slip_deadline = outer_deadline

    @contextmanager
    def pause_task_limit(self) -> Iterator[None]:
        """Exclude the block's CPU time from the current task's."""
        deadline, started_at = self._task_deadline, time.process_time()
        self._task_deadline = None
        try:
            yield
        finally:
            if deadline is not None:
                self._task_deadline = deadline + time.process_time() - started_at

    def has_dropped_slips(self) -> bool:
        """Return whether any slip of the current task's assignment is dropped."""
        return self._version in self._dropped_slips

    def extend_slip_limit(self) -> bool:
        """Raise the current assignment's limit on slips, and return whether any is restored."""
        if self._version in self._extended_versions:
            return False
        self._extended_versions.add(self._version)
        return self._dropped_slips.pop(self._version, None) is not None

    def pop_incidents(self) -> list[str]:
        """Return a sentence for each limit that was exceeded since the previous call."""
        incidents, self._incidents = self._incidents, []
        return incidents

    def _drop_slip(self, slip_id: str, limit: str) -> None:
        self._slip_deadline = None
        self._dropped_slips.setdefault(self._version, set()).add(slip_id)
        self._incidents.append(f"The slip {slip_id} is skipped: it needs more than {limit}.")
        raise SlipLimitError(slip_id) from None

    def _check_deadlines(self, *_: object) -> None:
        self._elapsed_seconds = time.process_time()
        for deadline in (self._task_deadline, self._slip_deadline):
            if deadline is not None and self._elapsed_seconds > deadline:
                raise CpuTimeExceededError
