"""Checks the answer key against the output of `solution.R`, run by R."""

import random
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from reference.execution.routes import DEFAULT_ROUTE, Route
from seedgrade.authoring.check_result import CheckResult
from seedgrade.catalog import ReferenceAssignment
from seedgrade.errors import UserError
from seedgrade.grading.parsing.submission_json import decode_submission
from seedgrade.grading.sources.reference_source import sample_seeds

R_TIMEOUT_SECONDS = 300


class MissingRPackageError(UserError):
    """`solution.R` needs an R package that is not installed."""


def check_against_r(loaded: ReferenceAssignment) -> CheckResult:
    """Check that `solution.R` is graded correct, on the default seeds and on random ones.

    The check is skipped if `solution.R`, R or a required R package is missing.
    """
    result = CheckResult("solution.R earns full marks in R")
    if not loaded.render_r_solution():
        result.skipped = "There is no solution.R."
        return result
    if not shutil.which("Rscript"):
        result.skipped = "R is not installed."
        return result
    other_seeds = sample_seeds(loaded.assignment, random.Random(2))
    steps = loaded.assignment.steps.values()
    python_seeds = {step.python_seed for step in steps} - {step.seed for step in steps}
    unassigned_seed_names = [
        name
        for name, seed in other_seeds.items()
        if name not in python_seeds and str(seed) not in loaded.render_r_solution(other_seeds)
    ]
    try:
        result.failures = _find_mismatches(loaded, loaded.assignment.seeds)
        if not result.failures and not unassigned_seed_names:
            result.subject += ", on the handout's seeds and on others"
            result.failures = [
                f"On other seeds: {text}" for text in _find_mismatches(loaded, other_seeds)
            ]
    except MissingRPackageError as missing_package:
        result.skipped = str(missing_package)
    except UserError as error:
        result.failures = [str(error)]
    result.warnings = [
        f"It can't follow personal seeds until it has a line `seed_{name} <- ...`."
        for name in unassigned_seed_names
    ]
    return result


def run_r_solution(loaded: ReferenceAssignment, seeds: Mapping[str, int]) -> dict[str, Any]:
    """Run `solution.R` with `seeds`, and return the answers that it prints.

    It runs in a temporary copy of the assignment's directory, so that it can read its data files
    and write plots.

    Raises:
        MissingRPackageError: If the script loads a package that is not installed.
        UserError: If the script fails, times out or prints no answers.
    """
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        for path in loaded.directory.iterdir():
            if path.name != "solution.R" and not path.name.startswith("."):
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, directory / path.name)
        (directory / "solution.R").write_text(loaded.render_r_solution(seeds), encoding="utf-8")
        try:
            process = subprocess.run(
                ["Rscript", "solution.R"],
                cwd=directory,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=R_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise UserError(f"R was still running after {R_TIMEOUT_SECONDS} seconds.") from None
    if process.returncode:
        if missing_package := re.search(r"there is no package called .([\w.]+)", process.stderr):
            raise MissingRPackageError(f"R lacks the package {missing_package[1]}.")
        raise UserError(f"R stopped: {' '.join(process.stderr.split())[-400:]}")
    output_match = re.search(r'\{\s*"answers".*\}', process.stdout, re.DOTALL)
    if not output_match:
        raise UserError('It must end by printing {"answers": ...} as JSON.')
    return decode_submission(output_match[0])


def _find_mismatches(loaded: ReferenceAssignment, seeds: Mapping[str, int]) -> list[str]:
    answers = run_r_solution(loaded, seeds)
    report = loaded.grader.without_screening().grade(answers, seeds)
    is_r_route = Route.from_name(report.route).generator == DEFAULT_ROUTE.generator
    answer_key = loaded.grader.compute_answer_key(seeds, report.route if is_r_route else None)
    answers_by_part = {loaded.grader.find_part_id(name): answer for name, answer in answers.items()}
    mismatches = []
    for part_id, expected in answer_key.items():
        part = report.parts[part_id]
        if part.status == "missing":
            mismatches.append(f"It gives no answer to part {part_id}.")
        elif part.status == "invalid":
            mismatches.append(f"Its answer to part {part_id} can't be read. {part.feedback}")
        elif part.status != "correct":
            hint = f" {part.causes[0].message}" if part.causes else ""
            mismatches.append(
                f"In part {part_id}, R gives {answers_by_part[part_id]} "
                f"and the key is {expected}.{hint}"
            )
    return mismatches
