"""The latency of every interface for every assignment, with correct and wrong answers."""

import json
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import httpx

from benchmarks.serving import print_table, run_seedgrade_server
from seedgrade.catalog import Catalog, LoadedAssignment
from seedgrade.grading.sources.reference_source import sample_seeds
from tests.web.student_client import StudentClient, build_form_fields

SEEDGRADE = Path(sys.executable).with_name("seedgrade")
ROUNDS = 7
Answers = dict[str, Any]

_R_TIMER = """
source(paste0(Sys.getenv("URL"), "/client.R"))
answers <- jsonlite::fromJSON(file("stdin"))
once <- function() system.time(capture.output(do.call(check, c(Sys.getenv("ID"), answers))))[[3]]
cat(median(replicate(21, once())))
"""


def measure_seconds(operation: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """Return the time of one call to `operation`."""
    start_time = perf_counter()
    operation(*arguments, **options)
    return perf_counter() - start_time


def measure_median_seconds(
    operation: Callable[..., object], *arguments: Any, **options: Any
) -> float:
    """Return the median time of repeated calls to `operation`, so with warm caches."""
    return median(measure_seconds(operation, *arguments, **options) for _ in range(ROUNDS))


def run_command(*command: object, stdin: str = "", **settings: str) -> str:
    """Run `command` with the extra environment variables `settings`, and return its output."""
    environment = os.environ | settings
    return subprocess.check_output([*map(str, command)], input=stdin, text=True, env=environment)


def send_request(client: httpx.Client, method: str, path: str, **request: Any) -> None:
    """Send a request, and raise on an error status."""
    client.request(method, path, **request).raise_for_status()


def time_practice_interfaces(
    client: httpx.Client, loaded: LoadedAssignment, answers: Answers
) -> list[float]:
    """Time the check endpoint, the practice page and both clients."""
    url, assignment_id, text = str(client.base_url).rstrip("/"), loaded.id, json.dumps(answers)
    python_client: dict[str, Any] = {"print": lambda *_: None}
    exec(client.get("/client.py").text, python_client)
    return [
        measure_median_seconds(
            send_request,
            client,
            "POST",
            f"/api/v1/assignments/{assignment_id}/check",
            json={"answers": answers},
        ),
        measure_median_seconds(
            send_request,
            client,
            "POST",
            f"/assignments/{assignment_id}",
            data=build_form_fields(answers),
        ),
        measure_median_seconds(python_client["check"], assignment_id, **answers),
        float(run_command("Rscript", "-e", _R_TIMER, stdin=text, URL=url, ID=assignment_id)),
    ]


def time_course_interfaces(
    course: StudentClient, assignment_id: str, answers: Answers
) -> list[float]:
    """Time a graded submission through the API and through the page."""
    page = course.open_page(f"{course.course_url}/assignments/{assignment_id}")
    return [
        measure_median_seconds(course.submit_from_r, assignment_id, **answers),
        measure_median_seconds(page.submit_form, **answers),
    ]


def time_commands(data_directory: Path) -> list[tuple[str, str, str]]:
    """Return each command's time, and its ratio to importing NumPy and SciPy."""
    examples = Path(__file__).parents[1] / "assignments/hw1/examples"
    commands: dict[str, list[object]] = {
        "`import numpy, scipy.special`": [sys.executable, "-c", "import numpy, scipy.special"],
        "`seedgrade --help`": [SEEDGRADE, "--help"],
        "`seedgrade check hw1`, correct": [SEEDGRADE, "check", "hw1", examples / "right.json"],
        "`seedgrade check hw1`, wrong": [SEEDGRADE, "check", "hw1", examples / "wrong.json"],
        "`seedgrade key hw1`": [SEEDGRADE, "key", "hw1"],
        "`seedgrade course list`": [SEEDGRADE, "course", "list"],
    }
    rounds = [
        [
            measure_seconds(run_command, *command, SEEDGRADE_DATA_DIR=str(data_directory))
            for command in commands.values()
        ]
        for _ in range(ROUNDS)
    ]
    return [
        (
            name,
            f"{median(times[index] for times in rounds):.2f}",
            f"{median(times[index] / times[0] for times in rounds):.2f}",
        )
        for index, name in enumerate(commands)
    ]


def main() -> None:
    """Print the latency of each interface, and of some commands."""
    rng, rows = random.Random(4), []
    with run_seedgrade_server() as server:
        client, course = server.create_client(), StudentClient(server.create_client())
        for loaded in Catalog().list_assignments():
            wrong = loaded.grader.compute_answer_key(sample_seeds(loaded.assignment, rng))
            practice_times = [
                time_practice_interfaces(client, loaded, answers)
                for answers in (loaded.grader.compute_answer_key(), wrong)
            ]
            course.publish(loaded.id, seeds="personal")
            course_times = [
                time_course_interfaces(course, loaded.id, answers)
                for answers in (course.get_answer_key(loaded.id), wrong)
            ]
            for kind, first, second in zip(
                ("correct", "wrong"), practice_times, course_times, strict=True
            ):
                rows.append(
                    (
                        f"`{loaded.id}`, {kind}",
                        *(f"{1000 * seconds:.1f}" for seconds in first + second),
                    )
                )
        command_rows = time_commands(server.data_dir)
    interfaces = ("`/check`", "Practice page", "`client.py`", "`client.R`")
    print_table(("Milliseconds", *interfaces, "Course API", "Course page"), rows)
    print_table(("Command", "Seconds", "Times the import"), command_rows)


if __name__ == "__main__":
    main()
