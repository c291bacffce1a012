"""Matching of a submission's raw answers to the assignment's parts, and their parsing."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reference.matrix_types import MatrixType
from reference.steps import Part
from seedgrade.formatting import format_list, format_quoted_list, quote_value
from seedgrade.grading.parsing.answers import ParsedAnswer, describe_count_mismatch, parse_answer
from seedgrade.grading.parsing.labels import match_part
from seedgrade.grading.parsing.numbers import AnswerParseError
from seedgrade.grading.parsing.shapes import is_blank

_MAX_LISTED_NAMES = 20


@dataclass(slots=True)
class ParsedSubmission:
    """The parsed answers of one submission.

    Attributes:
        answers: The valid answers by part id.
        raw: The non-blank answers as submitted, by part id.
        invalid: The parse error messages by part id.
        notes: Messages for the student that belong to no part.
    """

    answers: dict[str, ParsedAnswer] = field(default_factory=dict)
    raw: dict[str, Any] = field(default_factory=dict)
    invalid: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def parse_submission(
    raw_answers: Mapping[str, Any],
    parts: Mapping[str, Part],
    count_totals: Mapping[str, float],
    has_fixed_total: Callable[[str], bool],
) -> ParsedSubmission:
    """Parse `raw_answers`, recording errors and unknown part names instead of raising.

    `count_totals` holds the expected sum of each `Counts` part, by part id. Counts with another
    sum are invalid if `has_fixed_total` says that the part's sum is the same on any seeds. A matrix
    is exempt: another sum means other rows, such as the training set's, which has a cause to name.
    """
    submission, unknown_names = ParsedSubmission(), []
    for name, raw in raw_answers.items():
        part_id = match_part(name, parts)
        if part_id is None:
            unknown_names.append(name)
        elif not is_blank(raw):
            try:
                answer = parse_answer(parts[part_id].kind, raw, count_totals.get(part_id, 0))
                if part_id in count_totals and not isinstance(parts[part_id].kind, MatrixType):
                    mismatch = describe_count_mismatch(answer, count_totals[part_id])
                    if mismatch and has_fixed_total(part_id):
                        raise AnswerParseError(mismatch)
                if part_id in submission.raw and submission.answers.get(part_id) != answer:
                    raise AnswerParseError(
                        f"Part {part_id} is answered twice, once as {quote_value(name)}."
                    )
                submission.answers[part_id] = answer
            except AnswerParseError as error:
                submission.answers.pop(part_id, None)
                submission.invalid[part_id] = str(error)
            submission.raw[part_id] = raw
    if unknown_names:
        names = format_quoted_list(unknown_names, _MAX_LISTED_NAMES)
        submission.notes.append(
            f"Not graded, as there is no such part: {names}. The parts are {format_list(parts)}."
        )
    return submission
