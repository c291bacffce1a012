"""Each staff task, through the API and as a command, for a class and one ten times as large."""

import random
import sys
from pathlib import Path
from typing import Any, NamedTuple

import httpx

from benchmarks.bulk import PARTS, write_class_csv
from benchmarks.check import load_hw1
from benchmarks.interfaces import SEEDGRADE, measure_seconds, run_command, send_request
from benchmarks.serving import print_table, run_seedgrade_server
from tests.support.servers import LiveServer

CLASS_SIZES = (30, 300)
WRONG_ANSWER_INTERVAL = 5


class StaffTask(NamedTuple):
    """One task, as an API request and as the arguments of a command."""

    method: str
    path: str
    request: dict[str, Any]
    command: list[object]


def write_answers(client: httpx.Client, course: str, size: int, path: Path) -> None:
    """Write each student's answers on their own seeds. Every fifth reuses the training seed."""
    students = []
    for index in range(size):
        url = f"/api/v1/courses/{course}/assignments/hw1?student={index:06}"
        seeds = client.get(url).raise_for_status().json()["seeds"]
        if index % WRONG_ANSWER_INTERVAL == 0:
            seeds["test"] = seeds["train"]
        answer_key = load_hw1().grader.compute_answer_key(seeds)
        students.append({part: answer_key[part] for part in PARTS})
    write_class_csv(path, students)


def write_roster(size: int, path: Path) -> None:
    """Write a Canvas gradebook export, which is also a class list."""
    rng = random.Random(size)
    lines = ["Student,ID,SIS User ID,SIS Login ID,Section,hw1 (7)", "    Points Possible,,,,,14"]
    for index in range(size):
        family_name, given_name = ("".join(rng.choices("aeioubdklmnrst", k=7)) for _ in range(2))
        name = f"{family_name}, {given_name}".title()
        lines.append(f'"{name}",{9000 + index},{index:06},user{index},Section {index % 3},')
    path.write_text("\n".join(lines))


def build_tasks(course: str, directory: Path) -> dict[str, StaffTask]:
    """Return the tasks by name, in the order in which a course does them."""
    course_path = f"/api/v1/courses/{course}"
    path, offering = f"{course_path}/assignments/hw1", (course, "hw1")
    roster, answers = directory / "roster.csv", directory / "answers.csv"
    variant = {"base": "hw1", "seeds": "personal", "settings": {"sigma": 2.5}}
    variant_options = ["--base", "hw1", "--seeds", "personal", "--setting", "sigma=2.5"]
    return {
        "Enrol a class list": StaffTask(
            "POST",
            f"{course_path}/roster",
            {"file": roster},
            ["course", "enrol", course, roster, "-o", directory / "tokens.csv"],
        ),
        "Publish": StaffTask(
            "PUT",
            path,
            {"json": {"seeds": "personal"}},
            ["assignment", "publish", *offering, "--seeds", "personal"],
        ),
        "Record a class file": StaffTask(
            "POST",
            f"{path}/bulk/record",
            {"file": answers},
            ["grades", "record", *offering, answers],
        ),
        "Class statistics": StaffTask(
            "GET", f"{path}/dashboard", {}, ["assignment", "status", *offering]
        ),
        "Copy detection": StaffTask("GET", f"{path}/flags", {}, ["grades", "flags", *offering]),
        "Preview a regrade": StaffTask(
            "GET", f"{path}/regrade", {}, ["grades", "regrade", *offering]
        ),
        "Fill a gradebook": StaffTask(
            "POST",
            f"{path}/gradebook",
            {"file": roster},
            ["grades", "export", *offering, "--gradebook", roster, "-o", directory / "filled.csv"],
        ),
        "Feedback pages": StaffTask(
            "GET",
            f"{path}/feedback",
            {},
            ["grades", "feedback", *offering, "-o", directory / "out.zip"],
        ),
        "Publish a variant": StaffTask(
            "PUT",
            f"{course_path}/assignments/spring",
            {"json": variant},
            ["assignment", "publish", course, "spring", *variant_options],
        ),
    }


def run_task(server: LiveServer, client: httpx.Client, task: StaffTask, interface: str) -> None:
    """Do `task` through `interface`, which is "api" or "command"."""
    if interface == "command":
        run_command(SEEDGRADE, *task.command, SEEDGRADE_DATA_DIR=str(server.data_dir))
    elif file := task.request.get("file"):
        send_request(client, task.method, task.path, files={"file": (file.name, file.read_bytes())})
    else:
        send_request(client, task.method, task.path, **task.request)


def time_tasks(size: int, interface: str) -> dict[str, float]:
    """Return the seconds that each task takes, once, in a new course on a new server."""
    seconds_by_task = {}
    with run_seedgrade_server() as server:
        client, course = server.create_client(server.admin_token), "stat101"
        course_details = {"title": "Statistics", "timezone": "UTC"}
        send_request(client, "PUT", f"/api/v1/courses/{course}", json=course_details)
        write_roster(size, server.directory / "roster.csv")
        for name, task in build_tasks(course, server.directory).items():
            seconds_by_task[name] = measure_seconds(run_task, server, client, task, interface)
            if name == "Publish":
                write_answers(client, course, size, server.directory / "answers.csv")
    return seconds_by_task


def main() -> None:
    """Print the time of each task. Class sizes may be given as arguments."""
    sizes = [int(argument) for argument in sys.argv[1:]] or CLASS_SIZES
    columns = {
        f"{label}, {size:,}": time_tasks(size, interface)
        for interface, label in (("api", "API"), ("command", "Command"))
        for size in sizes
    }
    names = next(iter(columns.values()))
    rows = [(name, *(f"{column[name]:.2f}" for column in columns.values())) for name in names]
    print_table(("Seconds", *columns), rows)


if __name__ == "__main__":
    main()
