"""The time from launching the server to its first responses, beside a bare FastAPI app's."""

import tempfile
from statistics import median
from time import perf_counter

from benchmarks.check import PATH, build_submission
from benchmarks.serving import create_echo_server, print_table
from tests.support.servers import LiveServer

ROUNDS = 5


def time_baseline(directory: str) -> float:
    """Return the seconds until the bare app is healthy."""
    start_time = perf_counter()
    with create_echo_server(directory):
        return perf_counter() - start_time


def time_seedgrade(directory: str) -> list[float]:
    """Return the seconds until `/healthz`, then a check, and then a page have responded."""
    server, body = LiveServer(directory), build_submission()
    client = server.create_client()
    start_time = perf_counter()
    with server:
        healthy_time = perf_counter()
        client.post(PATH, json=body).raise_for_status()
        checked_time = perf_counter()
        client.get("/assignments/hw1").raise_for_status()
        return [end_time - start_time for end_time in (healthy_time, checked_time, perf_counter())]


def measure_round() -> list[float]:
    """Time the baseline, a first start, and a restart on the same data directory."""
    with tempfile.TemporaryDirectory() as directory:
        baseline = time_baseline(directory)
        first_start, *_ = time_seedgrade(directory)
        return [baseline, first_start, *time_seedgrade(directory)]


def main() -> None:
    """Print the median start-up times."""
    rounds = [measure_round() for _ in range(ROUNDS)]
    names = (
        "Bare FastAPI, `/healthz`",
        "First start, `/healthz`",
        "Later starts, `/healthz`",
        "Then a graded `/check`",
        "Then an assignment's page",
    )
    rows = [
        (
            name,
            f"{median(times[index] for times in rounds):.2f}",
            f"{median(times[index] / times[0] for times in rounds):.1f}",
        )
        for index, name in enumerate(names)
    ]
    print_table(("Response", "Seconds from launch", "Times the bare app's"), rows)


if __name__ == "__main__":
    main()
