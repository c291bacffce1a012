"""Progress reports from long operations."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future

type ProgressHandler = Callable[[int, int], None]  # Receives the finished and total step counts.


def ignore_progress(done: int, total: int) -> None:
    """Discard a progress report."""


def iter_results[Result](futures: Sequence[Future[Result]]) -> Generator[Result]:
    """Yield the results of `futures` in order. Closing the generator cancels the rest."""
    try:
        for future in futures:
            yield future.result()
    finally:
        for future in futures:
            future.cancel()
