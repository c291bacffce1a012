"""Two deadline rushes on a cold server: a class with personal seeds, a third of it wrong."""

import argparse
import asyncio
import json
import random
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from statistics import median, quantiles
from time import perf_counter
from typing import Any

from benchmarks.check import build_submission, load_hw1
from benchmarks.keys import time_r_solution
from benchmarks.serving import print_table
from seedgrade.catalog import Catalog
from seedgrade.courses import Policy, Principal
from seedgrade.courses.membership.roster_plan import MemberDetails
from seedgrade.courses.services import CourseServices
from seedgrade.settings import Settings
from tests.support.servers import LiveServer

PATH = "/api/v1/courses/rush/assignments/hw1/submissions"
CORRECT, SLIP, UNEXPLAINED = "Correct answers", "A diagnosed slip", "Unexplained wrong answers"
WRONG, HEALTH = "All wrong answers", "`/healthz`, meanwhile"
HEAD = "HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n"


@dataclass
class Student:
    """A student's token, submission category and request body."""

    token: str
    kind: str
    body: object


def prepare_class(server: LiveServer, size: int) -> list[Student]:
    """Enrol `size` students and assign their seeds here, so that the server's caches stay cold."""
    admin, students = Principal.system("benchmark"), []
    with CourseServices(
        Settings(data_dir=server.data_dir, database_url=None), Catalog()
    ) as services:
        services.courses.save_course(admin, "rush", "Rush", "UTC")
        services.offerings.publish_offering(admin, "rush", "hw1", Policy("personal"))
        members = [MemberDetails(f"{index:05}") for index in range(size)]
        for index, student in enumerate(services.roster.enrol_members(admin, "rush", members)):
            seeds = services.student_assignments.get_assignment(
                admin, "rush", "hw1", student.id
            ).seeds
            kind = (SLIP, CORRECT, CORRECT, UNEXPLAINED, CORRECT, CORRECT)[index % 6]
            if kind == SLIP:
                seeds = seeds | {"test": seeds["train"]}
            elif kind == UNEXPLAINED:
                seeds = {name: seed // 7 for name, seed in seeds.items()}
            students.append(Student(student.token or "", kind, build_submission(seeds)))
    return students


async def send_request(port: int, request: str) -> tuple[float, Any]:
    """Send one HTTP request on a new connection, and return the seconds taken and its JSON.

    An HTTP library would take a large share of two cores at this concurrency.
    """
    started = perf_counter()
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(request.encode())
    head, _, body = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    assert head.split()[1] in (b"200", b"201"), body
    return perf_counter() - started, json.loads(body)


async def measure_latencies(
    port: int, students: list[Student], seconds: float
) -> dict[str, list[float]]:
    """Submit at random times within `seconds`, and return the latencies by request category."""
    latencies: dict[str, list[float]] = defaultdict(list)
    rng = random.Random(0)

    async def submit_answers(student: Student, delay: float) -> None:
        await asyncio.sleep(delay)
        body = json.dumps(student.body)
        request = (
            f"POST {PATH} {HEAD}Authorization: Bearer {student.token}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )
        latency, report = await send_request(port, request)
        latencies[student.kind].append(latency)
        assert (report["score"] == 10) == (student.kind == CORRECT), report
        assert student.kind != SLIP or report["parts"]["d"]["causes"], report

    submissions = asyncio.gather(
        *(submit_answers(student, rng.uniform(0, seconds)) for student in students)
    )
    while not submissions.done():
        latency, _ = await send_request(port, f"GET /healthz {HEAD}\r\n")
        latencies[HEALTH].append(latency)
        await asyncio.sleep(0.1)
    await submissions
    return latencies


def measure_rush(student_count: int, seconds: float, r_seconds: float) -> None:
    """Print the latencies of one rush on a server that has just started."""
    with tempfile.TemporaryDirectory() as directory:
        server = LiveServer(directory)
        students = prepare_class(server, student_count)
        with server:
            latencies = asyncio.run(measure_latencies(server.port, students, seconds))
    latencies[WRONG] = latencies[SLIP] + latencies[UNEXPLAINED]

    def format_row(kind: str) -> list[object]:
        times = latencies[kind]
        statistics = median(times), quantiles(times, n=20, method="inclusive")[-1], max(times)
        cells = (f"{1000 * value:,.0f} ms ({value / r_seconds:.1f} R)" for value in statistics)
        return [kind, len(times), *cells]

    arrival = f"within {seconds:g} s" if seconds else "at once"
    print_table(
        (f"{student_count} students {arrival}", "Count", "Median", "95th percentile", "Slowest"),
        [format_row(kind) for kind in (CORRECT, WRONG, SLIP, UNEXPLAINED, HEALTH)],
    )


def main() -> None:
    """Print both rushes, in milliseconds and in runs of hw1's solution in R."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["burst", "minute"])
    only = parser.parse_args().only
    r_seconds = time_r_solution(load_hw1())
    print(f"R does the homework once in {1000 * r_seconds:,.0f} ms.\n")
    if only != "minute":
        measure_rush(student_count=300, seconds=0, r_seconds=r_seconds)
    if only != "burst":
        measure_rush(student_count=500, seconds=60, r_seconds=r_seconds)


if __name__ == "__main__":
    main()
