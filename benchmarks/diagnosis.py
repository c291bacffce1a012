"""The first diagnosis for new seeds, beside solution.R and release 0.1.0; and chance matches.

`--release PYTHON` names an interpreter in which release 0.1.0 is installed, or on `--release-path`.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import truediv
from statistics import median

from threadpoolctl import threadpool_limits

from benchmarks.keys import time_r_solution
from benchmarks.release import Release, parse_release_arguments
from benchmarks.serving import print_table
from seedgrade.catalog import Catalog, LoadedAssignment
from seedgrade.grading.grader import Grader
from seedgrade.grading.sources.reference_source import sample_seeds
from tests.support.hw1_answers import round_values

ROUNDS, UNRELATED_SUBMISSION_COUNT = 5, 500

type Submission = tuple[dict[str, object], dict[str, int]]  # The answers and the seeds.
type Timer = Callable[[str, Submission], float]

_RELEASE_TIMER = """
import json, sys, time
from service.catalog import Catalog
catalog = Catalog()
for line in sys.stdin:
    assignment_id, answers, seeds = json.loads(line)
    grader = catalog.get(assignment_id).grader
    start = time.process_time()
    grader.grade(answers, seeds)
    print(time.process_time() - start, flush=True)
"""


@contextmanager
def start_release_timer(release: Release | None) -> Iterator[Timer | None]:
    """Yield a function that returns the CPU seconds in which release 0.1.0 grades a submission."""
    if release is None:
        yield None
        return
    environment = os.environ | {"PYTHONPATH": release.python_path, "OPENBLAS_NUM_THREADS": "1"}
    with (
        tempfile.TemporaryDirectory() as directory,
        subprocess.Popen(
            [release.python, "-c", _RELEASE_TIMER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=directory,
            env=environment,
            text=True,
        ) as process,
    ):

        def time_grading(assignment_id: str, submission: Submission) -> float:
            assert process.stdin and process.stdout
            print(json.dumps([assignment_id, *submission]), file=process.stdin, flush=True)
            return float(process.stdout.readline())

        yield time_grading


def compute_scored_answers(loaded: LoadedAssignment, seeds: dict[str, int]) -> dict[str, object]:
    """Return the correct answers for `seeds`, for the parts that have points."""
    answer_key = loaded.grader.compute_answer_key(seeds)
    return {
        part_id: answer
        for part_id, answer in answer_key.items()
        if loaded.assignment.parts[part_id].points
    }


def create_submission(loaded: LoadedAssignment, rng: random.Random, explained: bool) -> Submission:
    """Return wrong answers for new seeds: from a swapped seed if `explained`, or else unrelated."""
    seeds = sample_seeds(loaded.assignment, rng)
    first, *_, last = seeds
    used_seeds = seeds | {last: seeds[first]} if explained else sample_seeds(loaded.assignment, rng)
    return compute_scored_answers(loaded, used_seeds), seeds


def time_grading(grader: Grader, submission: Submission) -> float:
    """Return the CPU seconds to grade `submission`, including the answer keys of all routes."""
    start = time.process_time()
    grader.grade(*submission)
    return time.process_time() - start


def measure_times(
    loaded: LoadedAssignment, rng: random.Random, time_release: Timer | None
) -> list[str]:
    """Return the table cells for one assignment's timings."""
    # The first submission pays for what is computed once for the assignment.
    submissions = [create_submission(loaded, rng, False) for _ in range(1 + ROUNDS)]
    cold_grader = Catalog().get(loaded.id).grader.without_screening()
    unscreened = time_grading(cold_grader, submissions[0])
    times, r_times, release_times = [], [], []
    for submission in submissions:  # Interleaved, so that background load affects all equally.
        times.append(time_grading(loaded.grader, submission))
        r_times.append(time_r_solution(loaded))
        if time_release:
            release_times.append(time_release(loaded.id, submission))
    explained = median(
        time_grading(loaded.grader, create_submission(loaded, rng, True)) for _ in range(ROUNDS)
    )
    unexplained, r_seconds = median(times[1:]), median(r_times[1:])
    durations = times[0], unscreened, explained, unexplained, r_seconds
    cells = [f"{1000 * seconds:,.0f}" for seconds in durations]
    cells.append(f"{median(map(truediv, times[1:], r_times[1:], strict=True)):.2f}")
    if not release_times:
        return [*cells, "", ""]
    speedup = median(map(truediv, release_times[1:], times[1:], strict=True))
    return [*cells, f"{1000 * median(release_times[1:]):,.0f}", f"{speedup:.1f}"]


def measure_chance_matches(loaded: LoadedAssignment, rng: random.Random) -> list[str]:
    """Return the table cells for rounded answers that were computed with random seeds."""
    answer_keys = (
        compute_scored_answers(loaded, sample_seeds(loaded.assignment, rng))
        for _ in range(UNRELATED_SUBMISSION_COUNT)
    )
    reports = [loaded.grader.grade(round_values(answer_key)) for answer_key in answer_keys]
    confirmed_count = sum(
        any(
            cause.certainty == "confirmed"
            for part in report.parts.values()
            for cause in part.causes
        )
        for report in reports
    )
    seeded_ids = [
        part.id
        for part in loaded.assignment.computed_parts
        if part.points and part.kind.name != "choice" and part.step.seeded
    ]
    correct_flags = [
        report.parts[part_id].status == "correct" for report in reports for part_id in seeded_ids
    ]
    return [
        f"{sum(correct_flags) / len(correct_flags):.2%}",
        f"{confirmed_count / len(reports):.2%}",
    ]


def main() -> None:
    """Print the timings and chance match rates of each assignment."""
    release = parse_release_arguments(__doc__)
    rng, assignments = random.Random(2), Catalog().list_assignments()
    threadpool_limits(1)
    with start_release_timer(release) as time_release:
        rows = [(f"`{a.id}`", *measure_times(a, rng, time_release)) for a in assignments]
    header = ("Cold, ms", "Cold, unscreened, ms", "A wrong seed, ms", "Unexplained, ms", "R, ms")
    print_table(("Assignment", *header, "Of R", "0.1.0, ms", "Times faster"), rows)
    rows = [(f"`{loaded.id}`", *measure_chance_matches(loaded, rng)) for loaded in assignments]
    print_table(("Assignment", "Correct by chance", "Confirmed by chance"), rows)


if __name__ == "__main__":
    main()
