"""A thread-safe LRU cache."""

import threading
from collections.abc import Callable, Hashable

from cachetools import LRUCache, cached


def compute_once[T](compute: Callable[[], T]) -> Callable[[], T]:
    """Return a function that caches the result of `compute`, even under concurrent calls."""
    return cached({}, condition=threading.Condition())(compute)


class BoundedCache[K: Hashable, V]:
    """An LRU cache of at most `max_size` values, none of which may be `None`."""

    def __init__(self, max_size: int) -> None:
        self._entries = LRUCache[K, V](max_size)
        self._lock = threading.Lock()

        # The condition makes concurrent callers with one key share a single computation.
        @cached(
            self._entries,
            key=lambda key, compute: key,
            lock=self._lock,
            condition=threading.Condition(self._lock),
        )
        def compute_once(key: K, compute: Callable[[], V]) -> V:
            return compute()

        self._compute_once = compute_once

    def __len__(self) -> int:
        return len(self._entries)

    def get(self, key: K) -> V | None:
        """Return the value cached under `key`, or `None`, without waiting for a computation."""
        with self._lock:
            try:
                return self._entries[key]
            except KeyError:
                return None

    def get_or_compute(self, key: K, compute: Callable[[], V]) -> V:
        """Return the value cached under `key`, calling `compute` once on a miss."""
        value = self.get(key)
        if value is not None:
            return value
        return self._compute_once(key, compute)

    def clear(self) -> None:
        """Remove every value."""
        with self._lock:
            self._entries.clear()

    def put(self, key: K, value: V) -> V:
        """Store `value` under `key`, and return it."""
        with self._lock:
            self._entries[key] = value
        return value
