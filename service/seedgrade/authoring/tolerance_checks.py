"""Checks that tolerances reject wrong answers."""

import math
from collections.abc import Iterator
from itertools import permutations

from reference.answer_types import AnswerType, AnswerValues, Choice, Number, NumericType
from reference.steps import Part
from seedgrade.authoring.check_result import CheckResult
from seedgrade.authoring.key_checks import AnswerKeysByRoute
from seedgrade.catalog import LoadedAssignment
from seedgrade.grading.parsing.answers import MIN_RELATIVE_TOLERANCE, compute_accepted_range
from seedgrade.grading.parsing.numbers import parse_number
from seedgrade.grading.range_types import RangeType


def check_near_misses(loaded: LoadedAssignment, answer_keys: AnswerKeysByRoute) -> CheckResult:
    """Check that values just outside each part's tolerance are not graded correct."""
    result = CheckResult("Answers just outside the tolerance fail")
    correct_answers = loaded.grader.compute_answer_key()
    default_route = loaded.grader.source.default_route
    for part in loaded.assignment.computed_parts:
        for near_miss in _generate_near_misses(part.kind, answer_keys[default_route][part.id]):
            answer = part.kind.format_answer(near_miss)
            report = loaded.grader.grade(correct_answers | {part.id: answer})
            # A near miss that equals another route's value is correct on that route.
            if report.parts[part.id].status == "correct" and report.route == default_route.name:
                result.failures.append(f"Part {part.id} accepts {answer}.")
    return result


def check_values_distinguishable(
    loaded: LoadedAssignment, answer_keys: AnswerKeysByRoute
) -> CheckResult:
    """Check that no explicit tolerance accepts another label's or part's value.

    Parts compared by digits are not checked, since a near tie there depends on the seeds.
    """
    result = CheckResult("No tolerance lets one model's value pass for another's")
    for part in loaded.assignment.computed_parts:
        kind = part.kind
        if (
            not isinstance(kind, NumericType)
            or not kind.has_tolerance
            or isinstance(kind, RangeType)
        ):
            continue
        confusions = (
            f"In part {part.id}, {other}'s {submitted:.6g} passes for {label}'s {value:.6g}, "
            f"on the route {route.name}. Narrow the tolerance, or leave it out to grade by digits."
            for route, answer_key in answer_keys.items()
            for (label, value), (other, submitted) in _generate_confusable_pairs(
                loaded, part, answer_key
            )
            if not math.isclose(submitted, value, rel_tol=1e-9)
            and _is_accepted(kind, submitted, value)
        )
        if first := next(confusions, None):
            result.failures.append(first)
    return result


def _generate_confusable_pairs(
    loaded: LoadedAssignment, part: Part, answer_key: dict[str, AnswerValues]
) -> Iterator[tuple[tuple[str, float], ...]]:
    """Yield pairs of (name, value): an expected value, then another label's or seeded part's."""
    yield from permutations(zip(part.kind.labels, answer_key[part.id], strict=False), 2)
    scalar_parts = [
        candidate
        for candidate in loaded.assignment.computed_parts
        if isinstance(candidate.kind, Number) and candidate.step.seeded
    ]
    if part not in scalar_parts:
        return
    for other in scalar_parts:
        yield (
            (f"part {part.id}", answer_key[part.id][0]),
            (f"part {other.id}", answer_key[other.id][0]),
        )


def _is_accepted(kind: NumericType, submitted: float, expected: float) -> bool:
    low, high = compute_accepted_range(kind, parse_number(submitted))
    return low <= expected <= high


def _generate_near_misses(kind: AnswerType, expected: AnswerValues) -> Iterator[AnswerValues]:
    if isinstance(kind, Choice):
        yield from ((option,) for option in range(len(kind.options)) if (option,) != expected)
        return
    for index, value in enumerate(expected):
        if isinstance(kind, RangeType):
            low, high = kind.bounds[index]
            near_misses = [low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10]
        elif isinstance(kind, NumericType):
            near_misses = _compute_near_misses(kind, value)
        else:
            near_misses = [value + 1]
        yield from (
            (*expected[:index], near_miss, *expected[index + 1 :]) for near_miss in near_misses
        )


def _compute_near_misses(kind: NumericType, value: float) -> list[float]:
    min_offset = 3 * MIN_RELATIVE_TOLERANCE * abs(value) or MIN_RELATIVE_TOLERANCE
    if not kind.has_tolerance:
        rounded = parse_number(f"{value:.2e}")
        wrong_digit_values = [rounded.value + units * rounded.unit for units in (-2, 2) if value]
        return [
            value - min_offset,
            value + min_offset,
            *(float(f"{near_miss:.3g}") for near_miss in wrong_digit_values),
        ]
    offset = max(1.001 * (kind.absolute or (kind.relative or 0) * abs(value)), min_offset)
    return [value - offset, value + offset]
