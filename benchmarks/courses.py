"""Durable submissions beside a bare FastAPI echo, and how listing and export scale."""

import argparse
from collections.abc import Callable
from statistics import median
from time import perf_counter

import httpx

from benchmarks.check import build_submission
from benchmarks.serving import (
    HttpRequest,
    print_table,
    run_echo_server,
    run_seedgrade_server,
    run_wrk,
)
from seedgrade.catalog import Catalog
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.api.course_client import create_course
from tests.support.servers import LiveServer

STUDENT_COUNT, ROUNDS, SECONDS = 1000, 4, 3
SMALL_COURSE_SIZE, LARGE_COURSE_SIZE, SUBMISSIONS_PER_STUDENT = (
    10_000,
    100_000,
    10,
)  # Counts of submissions.


def get_offering_path(course: str) -> str:
    """Return the API path of hw1 in `course`."""
    return f"/api/v1/courses/{course}/assignments/hw1"


def create_student_tokens(server: LiveServer, course: str, students: int) -> list[str]:
    """Create a course with unlimited attempts, and return its students' tokens."""
    ids = [f"{index:05}" for index in range(students)]
    return list(create_course(server.create_client(), course, ids, max_attempts=None).values())


def count_listed_submissions(staff: httpx.Client, course: str) -> int:
    """Page through a course's submissions, and return their number."""
    count, cursor = 0, ""
    while cursor is not None:
        query = {"cursor": cursor, "limit": "1000"}
        page = staff.get(f"{get_offering_path(course)}/submissions", params=query).json()
        count, cursor = count + len(page["items"]), page["next"]
    return count


def measure_throughput(server: LiveServer) -> None:
    """Print submissions per second. Each has a new wrong answer, so each uses an attempt."""
    correct_body = build_submission()
    path = f"{get_offering_path('load')}/submissions"
    tokens = create_student_tokens(server, "load", STUDENT_COUNT)

    def build_requests(round_index: int) -> list[HttpRequest]:
        guesses = [100 * (round_index + 1) + index + 0.12345 for index in range(20)]
        bodies = [{"answers": correct_body["answers"] | {"e": guess}} for guess in guesses]
        return [HttpRequest(path, body, token) for body in bodies for token in tokens]

    warm_up = run_wrk(server, build_requests(ROUNDS), 6)
    with run_echo_server() as echo:
        rounds = [
            (
                run_wrk(echo, [HttpRequest("/echo", correct_body)], SECONDS),
                run_wrk(server, build_requests(round_index), SECONDS),
            )
            for round_index in range(ROUNDS)
        ]
    ratios = [
        result.requests_per_second / baseline.requests_per_second for baseline, result in rounds
    ]
    acknowledged = warm_up.requests + sum(result.requests for _, result in rounds)
    grades = (
        server.create_client(server.admin_token)
        .get(f"{get_offering_path('load')}/grades")
        .json()["grades"]
    )
    print_table(
        (
            "Echoes per second",
            "Submissions per second",
            "Ratio",
            "Errors",
            "Acknowledged",
            "Stored",
        ),
        [
            (
                f"{median(baseline.requests_per_second for baseline, _ in rounds):,.0f}",
                f"{median(result.requests_per_second for _, result in rounds):,.0f}",
                f"{median(ratios):.0%}",
                warm_up.errors + sum(result.errors for _, result in rounds),
                f"{acknowledged:,}",
                f"{sum(grade['submissions'] for grade in grades):,}",
            )
        ],
    )


def time_operation(operation: Callable[[int], None], size: int) -> float:
    """Return the mean seconds of `operation(size)`.

    A small size is repeated to last as long as the large one, so that both see the same noise.
    """
    repeats, started = LARGE_COURSE_SIZE // size, perf_counter()
    for _ in range(repeats):
        operation(size)
    return (perf_counter() - started) / repeats


def fill_course(server: LiveServer, services: CourseServices, size: int) -> None:
    """Create a course with `size` submissions."""
    course = f"of-{size}"
    tokens = create_student_tokens(server, course, size // SUBMISSIONS_PER_STUDENT)
    for guess in range(SUBMISSIONS_PER_STUDENT):
        for future in [
            services.submissions.submit_answers(token, course, "hw1", {"e": guess + 0.123456})
            for token in tokens
        ]:
            future.result()


def measure_scaling(server: LiveServer, database_url: str) -> None:
    """Print the time of listing and export for both course sizes."""
    settings = Settings.model_validate(
        {"data_dir": server.data_dir, "database_url": database_url or None}
    )
    with CourseServices(settings, Catalog()) as services:
        fill_course(server, services, SMALL_COURSE_SIZE)
        fill_course(server, services, LARGE_COURSE_SIZE)
    staff = server.create_client(server.admin_token)

    def list_submissions(size: int) -> None:
        assert count_listed_submissions(staff, f"of-{size}") == size

    def export_grades(size: int) -> None:
        csv_text = staff.get(f"{get_offering_path(f'of-{size}')}/grades?format=csv").text
        assert csv_text.count("\n") > size // SUBMISSIONS_PER_STUDENT

    def measure_row(
        name: str, operation: Callable[[int], None], round_count: int
    ) -> tuple[str, ...]:
        pairs = [
            (
                time_operation(operation, SMALL_COURSE_SIZE),
                time_operation(operation, LARGE_COURSE_SIZE),
            )
            for _ in range(round_count)
        ]
        times = (f"{median(column):.2f} s" for column in zip(*pairs, strict=True))
        return (name, *times, f"{median(large / small for small, large in pairs):.1f}")

    print_table(
        ("Staff request", "10,000 submissions", "100,000 submissions", "Growth (linear is 10)"),
        [
            measure_row("List all", list_submissions, 3),
            measure_row("Export grades", export_grades, 15),
        ],
    )


def main() -> None:
    """Run both measurements on one server."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", default="", help="an empty database; SQLite by default")
    database_url = parser.parse_args().database_url
    with run_seedgrade_server(SEEDGRADE_DATABASE_URL=database_url) as server:
        measure_throughput(server)
        measure_scaling(server, database_url)


if __name__ == "__main__":
    main()
