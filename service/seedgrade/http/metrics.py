"""Prometheus metrics. No label names a person or a course."""

import os

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

# prometheus_client reads this at import, and then keeps its values in files there.
MULTIPROCESS_DIRECTORY_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_DURATION_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    """The application's Prometheus collectors."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self._requests = Counter(
            "seedgrade_requests",
            "Requests answered.",
            ("method", "route", "status"),
            registry=self.registry,
        )
        self._durations = Histogram(
            "seedgrade_request_seconds",
            "Time taken to answer.",
            ("method", "route"),
            buckets=_DURATION_BUCKETS,
            registry=self.registry,
        )
        self.cold_gradings = Counter(
            "seedgrade_cold_gradings",
            "Practice checks that needed a worker process.",
            registry=self.registry,
        )
        self._series: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}

    def observe_request(self, method: str, route: str, status: int, seconds: float) -> None:
        """Count one request to the endpoint pattern `route`, and record its duration."""
        key = (method, route, status)
        if key not in self._series:
            self._series[key] = self._requests.labels(*key), self._durations.labels(method, route)
        count, duration = self._series[key]
        count.inc()
        duration.observe(seconds)

    def render_exposition(self) -> bytes:
        """Return the metrics in Prometheus's text format, summed over worker processes."""
        if MULTIPROCESS_DIRECTORY_VARIABLE not in os.environ:
            return generate_latest(self.registry)
        combined_registry = CollectorRegistry()
        MultiProcessCollector(combined_registry)  # type: ignore[no-untyped-call]
        return generate_latest(combined_registry)
