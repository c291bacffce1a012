"""`seedgrade build`, beside running each mutant as a whole script; and checking its output."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from benchmarks.serving import print_table
from seedgrade.catalog import Catalog
from seedgrade.compiler.execution.environment import create_worker_config
from seedgrade.compiler.execution.pool import InterpreterPool
from seedgrade.compiler.execution.protocol import CAPTURE_FUNCTION
from seedgrade.compiler.solution import load_solution
from seedgrade.compiler.sources.documents import read_document

EXAMPLES = Path(__file__).parents[1] / "examples"
SOURCES = ("hw1/hw1.R", "pipeline/pipeline.ipynb")
SCRIPT_SAMPLE_COUNT = 10
SCRIPT_TIMEOUT_SECONDS = 20
CHECK_COUNT = 300
CAPTURE_DEFINITIONS = {
    "r": f"{CAPTURE_FUNCTION} <- function(value, ...) value",
    "python": f"{CAPTURE_FUNCTION} = lambda value, *_: value",
}


def get_child_cpu_seconds() -> float:
    """Return the CPU time of the child processes that have exited."""
    times = os.times()
    return times.children_user + times.children_system


def measure_build(source: Path, output: Path, mutant_count: int, jobs: int) -> tuple[float, float]:
    """Return the wall and CPU seconds of the command, including its workers."""
    command = [Path(sys.executable).with_name("seedgrade"), "build", source, "-o", output]
    command += ["--max-mutants", str(mutant_count), "--jobs", str(jobs)]
    start, cpu_start = time.perf_counter(), get_child_cpu_seconds()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, get_child_cpu_seconds() - cpu_start


def measure_whole_scripts(source: Path, directory: Path, mutant_count: int) -> tuple[int, float]:
    """Return the number of mutants and their CPU seconds as scripts, from an even sample."""
    document = read_document(source)
    config = create_worker_config(document, (), None)
    with InterpreterPool(config, 1) as pool:
        solution = load_solution(document.language, document, pool, {})
    mutants = solution.mutants[:mutant_count]
    costs = []
    for mutant in mutants[:: max(1, len(mutants) // SCRIPT_SAMPLE_COUNT)]:
        statements = solution.script.render_statements(solution.script.seeds, mutant.edits)
        path = directory / "mutant"
        code = "\n".join([CAPTURE_DEFINITIONS[document.language], *statements])
        path.write_text(code, encoding="utf-8")
        start = get_child_cpu_seconds()
        with suppress(subprocess.TimeoutExpired):
            subprocess.run(
                [config.executable, path],
                cwd=directory,
                capture_output=True,
                timeout=SCRIPT_TIMEOUT_SECONDS,
                env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            )
        costs.append(get_child_cpu_seconds() - start)
    return len(mutants), len(mutants) * fmean(costs)


def create_submissions(answer_key: dict, case: str) -> list[dict]:
    """Return distinct submissions, so that no result comes from the grader's cache."""
    rng = random.Random(0)
    submissions = []
    for _ in range(CHECK_COUNT):
        mse = answer_key["d"]
        if case == "One slip":
            mse = {label: value**0.5 for label, value in mse.items()}
        elif case == "Unexplained":
            mse = {label: rng.uniform(9, 10) for label in mse}
        rounded = {label: round(value, rng.randint(3, 13)) for label, value in mse.items()}
        submissions.append({part: answer_key[part] for part in "egij"} | {"d": rounded})
    return submissions


def measure_checks(archive_path: Path) -> list[tuple[str, str, str]]:
    """Return the CPU microseconds for one submission, on hw1 and on its compiled version."""
    graders = [Catalog().open_assignment(name).grader for name in ("hw1", str(archive_path))]
    rows = []
    for case in ("Correct", "One slip", "Unexplained"):
        submissions = create_submissions(graders[0].compute_answer_key(), case)
        seconds = [0.0, 0.0]
        for position, submission in enumerate(submissions):
            for index, grader in enumerate(graders):
                start = time.process_time()
                grader.grade(submission)
                if position >= 10:  # The first submissions fill the slip tables.
                    seconds[index] += time.process_time() - start
        first, second = (f"{1e6 * total / (CHECK_COUNT - 10):,.0f}" for total in seconds)
        rows.append((case, first, second))
    return rows


def main() -> None:
    """Print the cost of building, and of checking."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, default=[EXAMPLES / s for s in SOURCES])
    parser.add_argument("--max-mutants", type=int, default=300)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        for source in options.sources:
            output = directory / f"compiled-{source.stem}.zip"
            count, whole_seconds = measure_whole_scripts(source, directory, options.max_mutants)
            one_core, cpu_seconds = measure_build(source, output, count, jobs=1)
            two_cores, _ = measure_build(source, output, count, jobs=2)
            seconds = (f"{value:.1f}" for value in (whole_seconds, cpu_seconds))
            ratio, speedup = f"{cpu_seconds / whole_seconds:.0%}", f"{one_core / two_cores:.2f}"
            rows.append((source.name, count, *seconds, ratio, speedup))
        header = (
            "Source",
            "Mutants",
            "Scripts, CPU s",
            "Build, CPU s",
            "Ratio",
            "Two-core speedup",
        )
        print_table(header, rows)
        if (directory / "compiled-hw1.zip").exists():
            header = ("Submission", "hw1, CPU µs", "Compiled hw1, CPU µs")
            print_table(header, measure_checks(directory / "compiled-hw1.zip"))


if __name__ == "__main__":
    main()
