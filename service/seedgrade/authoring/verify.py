"""Runs every verification check on an assignment."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from reference.execution.runner import SolutionRunner, compute_route_answer_keys
from seedgrade.authoring.check_result import CheckResult, describe_exception
from seedgrade.authoring.compiled_checks import (
    check_archive,
    check_compiled_handout,
    check_variants,
)
from seedgrade.authoring.content_checks import check_handout, check_slips_and_figures
from seedgrade.authoring.guessing_check import check_guessing
from seedgrade.authoring.key_checks import check_deterministic, check_full_marks, check_other_seeds
from seedgrade.authoring.r_check import check_against_r
from seedgrade.authoring.tolerance_checks import check_near_misses, check_values_distinguishable
from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.catalog.compiled_assignment import CompiledAssignment


def verify_assignment(loaded: LoadedAssignment, other_seeds: int) -> Iterator[CheckResult]:
    """Yield each check's result, and stop early if the solution fails or is not deterministic.

    Args:
        loaded: The assignment to verify.
        other_seeds: The number of random sets of seeds to try. A compiled assignment is
            checked on all of its variants instead.
    """
    if isinstance(loaded, CompiledAssignment):
        yield from _verify_compiled_assignment(loaded)
    elif isinstance(loaded, ReferenceAssignment):
        yield from _verify_reference_assignment(loaded, other_seeds)


def _verify_compiled_assignment(loaded: CompiledAssignment) -> Iterator[CheckResult]:
    archive_result = check_archive(loaded)
    yield archive_result
    if archive_result.failures:
        return
    answer_keys = loaded.grader.cache.create_context(None).get_route_keys().by_route
    for check in (
        partial(check_full_marks, loaded, answer_keys),
        partial(check_near_misses, loaded, answer_keys),
        partial(check_values_distinguishable, loaded, answer_keys),
        partial(check_variants, loaded),
        partial(check_compiled_handout, loaded),
    ):
        yield _run_check(loaded, check)


def _verify_reference_assignment(
    loaded: ReferenceAssignment, other_seeds: int
) -> Iterator[CheckResult]:
    try:
        with np.errstate(all="ignore"):
            answer_keys = compute_route_answer_keys(SolutionRunner(loaded.assignment))
    except Exception as error:
        yield CheckResult("The solution runs on every route", [describe_exception(loaded, error)])
        return
    determinism_result = _run_check(loaded, partial(check_deterministic, loaded, answer_keys))
    yield determinism_result
    if determinism_result.failures:
        return
    for check in (
        partial(check_full_marks, loaded, answer_keys),
        partial(check_near_misses, loaded, answer_keys),
        partial(check_values_distinguishable, loaded, answer_keys),
        partial(check_other_seeds, loaded, answer_keys, other_seeds),
        partial(check_guessing, loaded),
        partial(check_handout, loaded),
        partial(check_slips_and_figures, loaded),
        partial(check_against_r, loaded),
    ):
        yield _run_check(loaded, check)


def _run_check(loaded: LoadedAssignment, check: Callable[[], CheckResult]) -> CheckResult:
    try:
        with np.errstate(all="ignore"):
            result = check()
    except Exception as error:
        return CheckResult("Grading runs without error", [describe_exception(loaded, error)])
    result.failures = list(dict.fromkeys(result.failures))
    return result
