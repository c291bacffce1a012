"""Hints for a wrong part with no confirmed slip. None reveals the answer key's values."""

import math
from functools import lru_cache
from typing import NamedTuple

from reference.answer_types import AnswerValues, Choice, Counts, NumericType
from reference.steps import Part
from seedgrade.formatting import capitalize_sentence, format_list, format_part_list
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.parsing.numbers import MIN_SIGNIFICANT_DIGITS
from seedgrade.grading.slips.slip import Slip

_FULL_PRECISION_RELATIVE_WIDTH = 1e-5
_MAX_LISTED_PARTS = 2


class SubmissionOverview(NamedTuple):
    """All computed parts in the assignment's order, and those answered correctly or wrongly."""

    parts: tuple[Part, ...]
    correct: frozenset[Part]
    wrong: frozenset[Part]

    def list_unanswered_parts(self) -> list[Part]:
        """Return the parts that the submission has no valid answer to."""
        return [part for part in self.parts if part not in self.correct and part not in self.wrong]


def describe_anomaly(part: Part, answer: ParsedAnswer, count_total: float) -> str:
    """Describe an error that `answer` shows by itself, or return an empty string.

    `count_total` is the expected sum of a `Counts` part.
    """
    values = [value for value in answer.values if isinstance(value, float)]
    if isinstance(part.kind, Counts):
        if max(values) == count_total:
            return "One label takes them all, so check that each replication draws new data."
    elif len(values) > 1 and len(set(values)) == 1:
        return "They are all equal, so check that each is computed from its own model."
    return ""


def needs_more_digits(part: Part, answer: ParsedAnswer, expected: AnswerValues) -> bool:
    """Return whether a wrong value has too few digits, whatever its distance from `expected`."""
    if not isinstance(part.kind, NumericType) or not (
        answer.has_too_few_digits or part.kind.has_tolerance
    ):
        return False
    return any(_get_short_unit(value) for value, _ in _list_wrong_values(answer, expected))


def is_truncated_answer_key(part: Part, answer: ParsedAnswer, expected: AnswerValues) -> bool:
    """Return whether every wrong value is `expected`, rounded or truncated to too few digits."""
    return needs_more_digits(part, answer, expected) and all(
        -0.5 * unit <= math.copysign(1, value) * (expected_value - value) < unit
        for value, expected_value in _list_wrong_values(answer, expected)
        for unit in [_get_short_unit(value) * (1 + 1e-9)]
    )


def _list_wrong_values(answer: ParsedAnswer, expected: AnswerValues) -> list[tuple[float, float]]:
    """Return each wrong number with its expected value."""
    triples = zip(answer.values, expected, answer.compare_values(expected), strict=True)
    return [
        (value, expected_value)
        for value, expected_value, is_correct in triples
        if isinstance(value, float) and not is_correct
    ]


def _get_short_unit(value: float) -> float:
    """Return the place value of the last digit of `value` if it has too few digits, or else 0."""
    for decimal_count in range(MIN_SIGNIFICANT_DIGITS - 1):
        text = f"{value:.{decimal_count}e}"
        if value and float(text) == value:
            return math.pow(10, int(text.partition("e")[2]) - decimal_count)
    return 0.0


def build_label_hint(part: Part, answer: ParsedAnswer, expected: AnswerValues) -> str:
    """Point to the wrong labels of `part`, whose other labels are too close to match by chance."""
    triples = zip(part.kind.labels, answer.values, answer.compare_values(expected), strict=True)
    labels = [label for label, value, is_correct in triples if value is not None and not is_correct]
    return (
        "The data behind the matching values is right, so check what you do differently for "
        f"{format_list(labels)}."
    )


@lru_cache(maxsize=4096)
def build_location_hint(part: Part, overview: SubmissionOverview, suggest_parts: bool) -> str:
    """Say which step of `part` to check, based on the other parts that use the same data sets.

    With `suggest_parts`, the hint also names unanswered parts that would locate the error better.
    """
    parts = overview.parts
    data_sets = part.data_sets
    # A correct choice may be a guess, so it does not verify its data sets.
    verified_parts = [
        other for other in parts if other in overview.correct and not isinstance(other.kind, Choice)
    ]
    verified = {instance for other in verified_parts for instance in other.instances}
    unverified = data_sets - verified
    for other in parts[: parts.index(part)]:
        if other in overview.wrong and unverified & other.instances:
            return f"Part {other.id} uses the same data and is wrong too, so start there."
    if not data_sets:
        return "Check it against the handout."
    if not unverified:
        part_ids = [other.id for other in verified_parts if data_sets & other.instances]
        part_list = format_part_list(part_ids[:_MAX_LISTED_PARTS])
        return f"The data is right in {part_list}, so check this part's last step."

    unverified_steps = {step for step, _ in unverified}
    labels = format_list(sorted({step.label for step in unverified_steps}))
    hint = f"Check the seed, size and settings of {labels}."
    if verified_labels := sorted({step.label for step, _ in data_sets & verified}):
        subject = capitalize_sentence(format_list(verified_labels))
        hint = f"{subject} checks out in your other parts. {hint}"
    related_parts = [
        other for other in overview.list_unanswered_parts() if unverified_steps & other.step.lineage
    ]
    suggested_ids = [
        other.id
        for other in related_parts
        if unverified & other.instances and not other.instances >= data_sets
    ] or [other.id for other in related_parts if not other.points]
    if suggest_parts and suggested_ids:
        part_list = format_part_list(suggested_ids[:_MAX_LISTED_PARTS])
        hint += f" Sending {part_list} would narrow it down."
    return hint


def build_confirmation_hint(
    slip: Slip, part: Part, answer: ParsedAnswer, overview: SubmissionOverview
) -> str:
    """Say what to submit to confirm or rule out `slip`, a possible cause of `answer`."""
    if isinstance(part.kind, NumericType) and _is_rounded(answer):
        return "To settle the cause, send this part again at full precision."
    return _suggest_confirming_part(slip, part, overview)


@lru_cache(maxsize=4096)
def _suggest_confirming_part(slip: Slip, part: Part, overview: SubmissionOverview) -> str:
    candidates = [
        other
        for other in overview.list_unanswered_parts()
        if slip.get_mutations(other) and not isinstance(other.kind, Choice)
    ]
    # Numeric parts come first, then those that share the most steps with `part`.
    candidates.sort(
        key=lambda other: (
            not isinstance(other.kind, NumericType),
            -len(other.instances & part.instances),
        )
    )
    for other in candidates:
        if other in slip.get_co_affected_parts(part, overview.parts):
            suffix = ", at full precision" if isinstance(other.kind, NumericType) else ""
            return f"To settle the cause, send part {other.id} as well{suffix}."
    if candidates and not any(map(slip.get_mutations, overview.correct)):
        return (
            f"To settle the cause, send part {candidates[0].id} as well, in case it has the same "
            "slip; or fix this part and send it again."
        )
    return "To settle the cause, look for it in your code, fix it and send this part again."


def _is_rounded(answer: ParsedAnswer) -> bool:
    return any(
        high - low > _FULL_PRECISION_RELATIVE_WIDTH * abs(high) for low, high in answer.ranges
    )
