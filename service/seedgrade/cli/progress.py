"""A progress bar for commands that wait for a background job."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import MofNCompleteColumn, Progress


@contextmanager
def show_progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Provide a progress handler that draws a bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task_id = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task_id, completed=done, total=total or None)
