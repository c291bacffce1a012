"""The hooks through which a process limits the resources that a diagnosis uses."""

from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import Protocol


class SlipGuard(Protocol):
    """Enforces the limits of the current process."""

    def limit_slip(self, slip_id: str) -> AbstractContextManager[None]:
        """Implement `guard_slip`."""

    def pause_task_limit(self) -> AbstractContextManager[None]:
        """Implement `guard_precomputation`."""

    def has_dropped_slips(self) -> bool:
        """Implement `has_skipped_slips`."""

    def extend_slip_limit(self) -> bool:
        """Implement `retry_skipped_slips`."""


current_slip_guard: ContextVar[SlipGuard | None] = ContextVar("slip_guard", default=None)


def guard_slip(slip_id: str) -> AbstractContextManager[None]:
    """Return the context in which to run an author's code under the slip `slip_id`.

    It raises an `Exception` if the slip exceeds a limit. By default there is no limit.
    """
    guard = current_slip_guard.get()
    return guard.limit_slip(slip_id) if guard else nullcontext()


def guard_precomputation() -> AbstractContextManager[None]:
    """Return the context for work done once per assignment, which no one grading pays for."""
    guard = current_slip_guard.get()
    return guard.pause_task_limit() if guard else nullcontext()


def has_skipped_slips() -> bool:
    """Return whether this process skips a slip of the current assignment, which met a limit."""
    guard = current_slip_guard.get()
    return guard is not None and guard.has_dropped_slips()


def retry_skipped_slips() -> bool:
    """Raise the limit on the current assignment's slips, once, and stop skipping them.

    Returns:
        Whether any was skipped, in which case the caller must discard the cached slip results.
    """
    guard = current_slip_guard.get()
    return guard is not None and guard.extend_slip_limit()
