"""Verification of a variant: a plain function, which a worker process runs."""

import math
import random
import time
from itertools import chain

import numpy as np

from reference import Assignment, Draws, Normal, Uniform
from reference.execution.runner import SolutionRunner
from reference.rng.draws import DrawBudgetExceededError
from seedgrade.catalog import LoadedAssignment, ReferenceAssignment
from seedgrade.catalog.variant import Variant
from seedgrade.catalog.variant_assignment import VariantAssignment, apply_variant
from seedgrade.courses.errors import InvalidValueError
from seedgrade.grading.diagnosis.slip_groups import compute_draw_costs
from seedgrade.grading.sources.reference_source import sample_seeds
from seedgrade.grading.ties import ROUNDING_TIE, find_near_ties

# A diagnosis computes hundreds of answer keys. A base that exceeds a limit raises it to its own.
MAX_DRAWS_PER_STEP = 2_000_000
MAX_KEY_CPU_SECONDS = 0.2
_BASE_COST_FACTOR = 2
_SAMPLE_COUNT = 4


def verify_variant(base: LoadedAssignment, variant: Variant, needs_other_seeds: bool) -> None:
    """Check that a variant has an affordable answer key, a handout and figures.

    Args:
        base: The assignment that `variant` names.
        variant: The values, in their normal form.
        needs_other_seeds: Whether students will have seeds other than the handout's.

    Raises:
        InvalidValueError: It fails a check. The message gives the reason.
    """
    assert isinstance(base, ReferenceAssignment)
    assignment = apply_variant(base, variant)
    try:
        with np.errstate(all="ignore"):
            _check_answer_key(assignment, base.assignment)
            if needs_other_seeds:
                _check_other_seeds(assignment)
            _check_grading(VariantAssignment(base, base.id, variant))
    except MemoryError:
        raise build_cost_error("the answer key needs too much memory") from None


def build_cost_error(reason: str) -> InvalidValueError:
    """Return the error that refuses a variant as too costly."""
    return InvalidValueError(
        f"These values are too costly to grade: {reason}. Use fewer rows or replications."
    )


def _build_key_error(reason: str) -> InvalidValueError:
    return InvalidValueError(f"These values give no answer key: {reason[:300].rstrip('.')}.")


def _check_answer_key(assignment: Assignment, base: Assignment) -> None:
    base_draws = max(chain(*compute_draw_costs(base).values()), default=0)
    max_draws = max(MAX_DRAWS_PER_STEP, _BASE_COST_FACTOR * base_draws)
    base_ties = find_near_ties(SolutionRunner(base))  # Also imports what the solution needs.
    started_at = time.process_time()
    SolutionRunner(base).compute_answer_key()
    max_seconds = max(MAX_KEY_CPU_SECONDS, _BASE_COST_FACTOR * (time.process_time() - started_at))

    runner = SolutionRunner(assignment).with_mutations((), max_draws)
    deadline = time.process_time() + max_seconds
    for part in assignment.computed_parts:
        try:
            values = runner.compute_answer(part)
        except DrawBudgetExceededError:
            reason = f"part {part.id} needs a data set of more than {max_draws:,} random draws"
            raise build_cost_error(reason) from None
        except MemoryError:
            raise
        except Exception as error:
            raise _build_key_error(f"part {part.id} fails with {error!r}") from None
        if time.process_time() > deadline:
            raise build_cost_error(f"one answer key takes over {max_seconds:.1f} s of CPU time")
        if not all(map(math.isfinite, values)):
            raise _build_key_error(f"the answer to part {part.id} is not a finite number")
        for step in part.step.lineage:
            if step.is_data_step and _has_invalid_scale(runner.get_draws(step, part.settings)):
                raise _build_key_error(
                    f"part {part.id} draws {step.label} with a standard deviation or a range "
                    "that is not positive"
                )
    for part_id, description in find_near_ties(runner).items():
        if description == ROUNDING_TIE != base_ties.get(part_id):
            raise _build_key_error(f"in part {part_id}, {description}")


def _has_invalid_scale(draws: Draws) -> bool:
    """Return whether R would draw differently: NaN for a negative scale, and nothing for 0."""
    return any(
        np.any(np.less_equal(distribution.get_location_and_scale()[1], 0))
        for request in draws.requests
        for distribution in request.distributions.values()
        if isinstance(distribution, Normal | Uniform)
    )


def _check_other_seeds(assignment: Assignment) -> None:
    rng = random.Random(0)
    runners = (
        SolutionRunner(assignment, sample_seeds(assignment, rng)) for _ in range(_SAMPLE_COUNT)
    )
    if sum(runner.has_answer_key() for runner in runners) <= _SAMPLE_COUNT // 2:
        raise _build_key_error("the solution often fails on seeds other than the handout's")


def _check_grading(loaded: VariantAssignment) -> None:
    grader = loaded.grader
    try:
        loaded.render_handout()
        grader.compute_figures(None, None)
        answer_key = grader.compute_answer_key()
        reports = grader.grade(answer_key).parts
    except MemoryError:
        raise
    except Exception as error:
        raise _build_key_error(f"the handout, a figure or grading fails with {error!r}") from None
    for part_id in answer_key:
        if reports[part_id].status not in ("correct", "pending"):
            feedback = reports[part_id].feedback
            raise _build_key_error(f"the answer to part {part_id} is not accepted. {feedback}")
