"""`seedgrade bulk` and `seedgrade check`, beside importing pandas, `/check` and release 0.1.0."""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import cycle, islice, product
from pathlib import Path
from statistics import median

from benchmarks.release import Release, parse_release_arguments
from benchmarks.serving import HttpRequest, print_table, run_seedgrade_server, run_wrk
from seedgrade.catalog import Catalog

PARTS = "defgij"
ROUNDS = 5
SIZES = (10_000, 100_000)
_IMPORT = "import pandas, scipy.special"
Answers = dict[str, float | dict[str, float]]


@dataclass
class ResourceUsage:
    """The wall-clock time, CPU time and peak memory of one command."""

    seconds: float
    cpu_seconds: float
    megabytes: float


def generate_class(size: int, seed: int = 1) -> list[Answers]:
    """Generate `size` distinct submissions: 4 in 6 correct, 1 with a seed slip, 1 unexplained."""
    grader, rng = Catalog().get("hw1").grader, random.Random(seed)
    correct = grader.compute_answer_key()
    slip = grader.compute_answer_key({"train": 611, "test": 611, "replication": 613})

    def perturb_value(value: float, noise: float) -> float:
        if isinstance(value, int):
            return value
        return round(value * (1 + rng.uniform(-noise, noise)), rng.randint(7, 12))

    def generate_answers(answer_key: Answers, noise: float) -> Answers:
        answers: Answers = {}
        for part in PARTS:
            value = answer_key[part]
            if not isinstance(value, dict):
                answers[part] = perturb_value(value, noise)
            elif part in "gij" and noise > 0.01:
                first, second = rng.randint(0, 40), rng.randint(0, 20)
                answers[part] = dict(zip(value, (first, 100 - first - second, second), strict=True))
            else:
                answers[part] = {label: perturb_value(cell, noise) for label, cell in value.items()}
        return answers

    profiles = [(correct, 5e-7)] * 4 + [(slip, 5e-7), (correct, 0.1)]
    return [generate_answers(key, noise) for key, noise in islice(cycle(profiles), size)]


def write_class_csv(path: Path, students: list[Answers]) -> None:
    """Write `students` to a CSV file with one column for each value."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        for index, answers in enumerate(students):
            row: dict[str, object] = {"student": f"{index:06}"}
            for part, value in answers.items():
                cells = value.items() if isinstance(value, dict) else [("", value)]
                row |= {f"{part}_{label}".rstrip("_"): cell for label, cell in cells}
            if index == 0:
                writer.writerow(row.keys())
            writer.writerow(row.values())


# A child's peak memory starts at its parent's, so a small intermediate process runs it.
_MEASUREMENT_SCRIPT = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / megabyte)
"""


def measure_command(*command: object, **env: str) -> ResourceUsage:
    """Run `command` with the extra environment variables `env`, and return its usage."""
    wrapped_command = [sys.executable, "-S", "-c", _MEASUREMENT_SCRIPT, *map(str, command)]
    return ResourceUsage(
        *map(float, subprocess.check_output(wrapped_command, env=os.environ | env).split())
    )


def measure_seedgrade(release: Release | None, *arguments: object) -> ResourceUsage:
    """Run a `seedgrade` command of this tree or, with an empty disk cache, of `release`."""
    if release is None:
        return measure_command(Path(sys.executable).with_name("seedgrade"), *arguments)
    command = release.python, "-P", "-c", "from service.cli import main; main()", *arguments
    with tempfile.TemporaryDirectory() as cache_directory:
        return measure_command(
            *command, PYTHONPATH=release.python_path, XDG_CACHE_HOME=cache_directory
        )


def measure_bulk(release: Release | None, students: list[Answers]) -> ResourceUsage:
    """Grade `students` from CSV to CSV, and check which of them earn full marks."""
    with tempfile.TemporaryDirectory() as directory:
        input_path, output_path = Path(directory, "class.csv"), Path(directory, "grades.csv")
        write_class_csv(input_path, students)
        usage = measure_seedgrade(release, "bulk", "hw1", input_path, "-o", output_path)
        with output_path.open(encoding="utf-8-sig") as file:
            correct = [row["score"] == row["max_score"] for row in csv.DictReader(file)]
    assert correct == [index % 6 < 4 for index in range(len(students))]
    return usage


def measure_check(release: Release | None, answers: Answers) -> ResourceUsage:
    """Grade one submission with `seedgrade check`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "answers.json")
        path.write_text(json.dumps({"answers": answers}))
        return measure_seedgrade(release, "check", "hw1", path)


def print_small_commands(releases: dict[str, Release | None]) -> None:
    """Print the usage of commands whose time is mostly start-up and the first diagnosis."""
    usages: defaultdict[str, list[ResourceUsage]] = defaultdict(list)
    for seed in range(ROUNDS):  # Interleaved, so that background load affects all equally.
        students = generate_class(300, seed)
        for suffix, release in releases.items():
            usages[f"`bulk`, 300 rows{suffix}"].append(measure_bulk(release, students))
            usages[f"`check`, a wrong seed{suffix}"].append(measure_check(release, students[4]))
            usages[f"`check`, unexplained{suffix}"].append(measure_check(release, students[5]))
        usages[f"`{_IMPORT}`"].append(measure_command(sys.executable, "-c", _IMPORT))
    rows = []
    for label, runs in usages.items():
        pairs = zip(runs, usages[f"`{_IMPORT}`"], strict=True)
        figures = (
            median(run.seconds for run in runs),
            median(run.cpu_seconds for run in runs),
            median(run.seconds / baseline.seconds for run, baseline in pairs),
        )
        rows.append((label, *(f"{figure:.2f}" for figure in figures)))
    print_table(("Command", "Seconds", "CPU seconds", "Times the import"), rows)


def measure_check_rate(students: list[Answers]) -> float:
    """Return the requests per second at which a warm server's `/check` grades `students`."""
    requests = [
        HttpRequest("/api/v1/assignments/hw1/check", {"answers": answers}) for answers in students
    ]
    with run_seedgrade_server() as server:
        run_wrk(server, requests[:600], seconds=3)
        load_result = run_wrk(server, requests, seconds=8)
    assert not load_result.errors
    return load_result.requests_per_second


def print_large_classes(releases: dict[str, Release | None]) -> None:
    """Print the usage of `seedgrade bulk` for each of `SIZES`."""
    students = generate_class(max(SIZES))
    check_rate, rows = measure_check_rate(students[:30_000]), []
    for size, (suffix, release) in product(SIZES, releases.items()):
        usage = measure_bulk(release, students[:size])
        row_rate = size / usage.seconds
        rows.append(
            (
                f"{size:,}{suffix}",
                f"{usage.seconds:.1f}",
                f"{usage.cpu_seconds:.1f}",
                f"{row_rate:,.0f}",
                f"{row_rate / check_rate:.2f}",
                f"{usage.megabytes:.0f}",
            )
        )
    header = ("Rows", "Seconds", "CPU seconds", "Rows per second", "Times `/check`", "Peak MB")
    print_table(header, rows)


def main() -> None:
    """Print the usage for small and large classes."""
    releases: dict[str, Release | None] = {"": None}  # By the suffix of the row's label.
    if release := parse_release_arguments(__doc__):
        releases[" (0.1.0)"] = release
    print_small_commands(releases)
    print_large_classes(releases)


if __name__ == "__main__":
    main()
