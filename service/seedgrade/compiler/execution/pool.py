"""Runs tasks in parallel on long-lived workers."""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from seedgrade.compiler.execution.worker import Worker, WorkerConfig


class InterpreterPool:
    """Up to `size` worker processes, each driven by a thread. A context manager."""

    def __init__(self, config: WorkerConfig, size: int) -> None:
        self._workers = [Worker(config) for _ in range(size)]
        self._idle_workers = queue.LifoQueue[Worker]()
        for worker in self._workers:
            self._idle_workers.put(worker)
        self._executor = ThreadPoolExecutor(size)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.cancel()
        self._executor.shutdown()
        for worker in self._workers:
            worker.close()

    def run_task[Result](self, task: Callable[[Worker], Result]) -> Result:
        """Call `task` with an idle worker, in the calling thread."""
        worker = self._idle_workers.get()
        try:
            return task(worker)
        finally:
            self._idle_workers.put(worker)

    def submit_task[Result](self, task: Callable[[Worker], Result]) -> Future[Result]:
        """Schedule a call of `task` with an idle worker."""
        return self._executor.submit(self.run_task, task)

    def map_tasks[Item, Result](
        self, task: Callable[[Worker, Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        """Call `task` for each item in parallel, and yield the results in the items' order."""
        return self._executor.map(lambda item: self.run_task(lambda w: task(w, item)), items)
