"""Reports what a student who runs no code can expect to earn, under a course's default policy."""

from reference.answer_types import Choice
from reference.steps import Part
from seedgrade.authoring.check_result import CheckResult
from seedgrade.catalog import LoadedAssignment
from seedgrade.courses.domain.offering_config import OfferingConfig
from seedgrade.courses.domain.part_limits import PartLimits
from seedgrade.courses.domain.policy import Policy
from seedgrade.formatting import format_count
from seedgrade.grading.guessing import Guessability, can_show_computation
from seedgrade.grading.parsing.numbers import MIN_SIGNIFICANT_DIGITS

_MAX_EXPECTED_CREDIT = 0.3


def check_guessing(loaded: LoadedAssignment) -> CheckResult:
    """Report each part's expected score from guessing, and fail a seeded part where it is high."""
    result = CheckResult("Guessing earns little")
    limits = OfferingConfig.from_assignment(loaded, Policy("personal")).limits
    estimates = loaded.grader.get_guessability()
    needs_evidence = can_show_computation(estimates.values())
    for part in loaded.assignment.computed_parts:
        if not part.points:
            continue
        if part.id not in estimates:
            result.details.append(_describe_fixed_part(part, limits[part.id]))
            continue
        credit = _compute_expected_credit(estimates[part.id], limits[part.id], needs_evidence)
        score = f"{credit * part.points:.2g} of {format_count(part.points, 'point')} ({credit:.2%})"
        result.details.append(f"Part {part.id}: {score}, {_describe_limits(limits[part.id])}.")
        if credit > _MAX_EXPECTED_CREDIT:
            result.failures.append(
                f"Part {part.id} can be guessed: that earns {credit:.0%} of its points. Narrow its "
                "tolerance, ask for a quantity that takes more values, or give it 0 points."
            )
    return result


def _compute_expected_credit(
    estimate: Guessability, limits: PartLimits, needs_evidence: bool
) -> float:
    """Return the expected fraction of a part's points; `needs_evidence` excludes other routes."""
    attempt_count = limits.unverified_attempts
    if attempt_count is None:
        attempt_count = limits.attempts or 0
    credit = estimate.expected_credit
    if limits.digits and not limits.has_few_values:
        chances = estimate.chance_by_digits
        credit *= chances[limits.digits - MIN_SIGNIFICANT_DIGITS] / chances[-1]
    if not needs_evidence:
        credit = 1 - (1 - credit) ** estimate.route_count
    return min(1.0, attempt_count * credit)


def _describe_limits(limits: PartLimits) -> str:
    description = f"in {format_count(limits.attempts or 0, 'attempt')}"
    if limits.digits:
        description += f" at {limits.digits} digits"
    if limits.unverified_attempts is not None:
        description += f", {limits.unverified_attempts or 'none'} graded without other work"
    return description


def _describe_fixed_part(part: Part, limits: PartLimits) -> str:
    if not isinstance(part.kind, Choice):
        return f"Part {part.id}: not estimated, because its answer is the same on any seeds."
    credit = (limits.attempts or 0) / len(part.kind.options)
    score = f"{credit * part.points:.2g} of {format_count(part.points, 'point')} ({credit:.0%})"
    return f"Part {part.id}: {score}, {_describe_limits(limits)}; the same on any seeds."
