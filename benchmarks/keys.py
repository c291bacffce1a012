"""Answer key computation from a cold cache, beside solution.R excluding R's start-up."""

import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.serving import print_table
from reference.execution.runner import SolutionRunner, compute_route_answer_keys
from seedgrade.catalog import Catalog, LoadedAssignment
from seedgrade.grading.sources.reference_source import sample_seeds

ROUNDS = 5

# The first run loads packages and compiles functions, which is start-up too.
_TIMER = """
solve <- function() capture.output(source("solution.R", local = new.env()))
invisible(solve())
runs <- 0
start <- Sys.time()
while ((spent <- as.numeric(Sys.time() - start, units = "secs")) < 0.3) {
  solve()
  runs <- runs + 1
}
cat(spent / runs)
"""


def time_r_solution(loaded: LoadedAssignment) -> float:
    """Return the mean seconds of one run of solution.R on one core, after a warm-up run."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "solution.R").write_text(loaded.render_r_solution(), encoding="utf-8")
        Path(directory, "timer.R").write_text(_TIMER)
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        return float(
            subprocess.check_output(["Rscript", "timer.R"], cwd=directory, env=environment)
        )


def time_answer_key(
    loaded: LoadedAssignment, rng: random.Random, all_routes: bool = False
) -> float:
    """Return the mean seconds to compute an answer key for new seeds, which no cache holds."""
    run_count, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < 0.3:
        seeds = sample_seeds(loaded.assignment, rng)
        if all_routes:
            compute_route_answer_keys(SolutionRunner(loaded.assignment, seeds))
        else:
            loaded.grader.compute_answer_key(seeds)
        run_count += 1
    return elapsed / run_count


def main() -> None:
    """Print the timings of each assignment."""
    rows, rng = [], random.Random(1)
    for loaded in Catalog().list_assignments():
        # Interleaved, so that background load affects both sides equally.
        pairs = [(time_r_solution(loaded), time_answer_key(loaded, rng)) for _ in range(ROUNDS)]
        rows.append(
            (
                f"`{loaded.id}`",
                f"{1000 * median(r_seconds for r_seconds, _ in pairs):,.1f}",
                f"{1000 * median(key_seconds for _, key_seconds in pairs):.2f}",
                f"{median(r_seconds / key_seconds for r_seconds, key_seconds in pairs):,.0f}",
                len(loaded.grader.list_routes()),
                f"{1000 * time_answer_key(loaded, rng, all_routes=True):.1f}",
            )
        )
    header = ("Assignment", "`solution.R`, ms", "Key, ms", "Times faster", "Routes", "All, ms")
    print_table(header, rows)


if __name__ == "__main__":
    main()
