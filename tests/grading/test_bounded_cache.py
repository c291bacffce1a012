import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from seedgrade.grading.bounded_cache import BoundedCache


def test_concurrent_requests_share_one_computation():
    cache, calls, barrier = BoundedCache(4), [], threading.Barrier(8)

    def compute():
        calls.append(1)
        threading.Event().wait(0.05)
        return "key"

    def request_value(_):
        barrier.wait()
        return cache.get_or_compute("seeds", compute)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(request_value, range(8))) == {"key"}
    assert len(calls) == 1


def test_least_recently_used_entry_is_evicted():
    cache = BoundedCache(2)
    for key in "abac":
        cache.get_or_compute(key, key.upper)
    assert [cache.get(key) for key in "abc"] == ["A", None, "C"]


def test_lookups_do_not_wait_for_a_running_computation():
    cache, started, release = BoundedCache(2), threading.Event(), threading.Event()

    def compute():
        started.set()
        return release.wait(timeout=30)

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(cache.get_or_compute, "a", compute)
        assert started.wait(timeout=30)
        assert cache.get("a") is None
        assert cache.get_or_compute("b", lambda: "B") == "B"
        release.set()
        assert future.result() is True


def test_failed_computation_is_retried():
    cache = BoundedCache(2)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("a", lambda: 1 / 0)
    assert cache.get_or_compute("a", lambda: "A") == "A"
