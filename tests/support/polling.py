"""Waiting for the effect of background work."""

import time


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"condition was still false after {timeout_seconds} s"
        time.sleep(0.03)
    return result
