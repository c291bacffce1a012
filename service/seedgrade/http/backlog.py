"""A limit on the number of requests that wait for slow work."""

from collections.abc import Iterator
from contextlib import contextmanager

from seedgrade.http.problems import ProblemError

MAX_PENDING_TASKS = 1000


class Backlog:
    """Counts the unfinished tasks of one kind. Only the event loop's thread uses it."""

    def __init__(self, max_pending_tasks: int = MAX_PENDING_TASKS) -> None:
        self._free_slots = max_pending_tasks

    @contextmanager
    def reserve_slot(self) -> Iterator[None]:
        """Count the block as one task, or raise a 503 ProblemError at the limit."""
        if not self._free_slots:
            raise ProblemError(503, "The server is busy. Try again shortly.")
        self._free_slots -= 1
        try:
            yield
        finally:
            self._free_slots += 1
