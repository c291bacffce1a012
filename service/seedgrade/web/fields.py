"""Converts between a part's form field values and its raw answer.

A part with labels has one field per label, followed by a text area for pasted console output.
Any other part has a single field.
"""

import json
from collections.abc import Mapping
from typing import Any

from reference.answer_types import Choice, Counts, Number, UploadType
from reference.steps import Part
from seedgrade.courses import InvalidValueError
from seedgrade.courses.domain.reported_seeds import parse_seed_values
from seedgrade.grading.grader import Grader
from seedgrade.grading.parsing.answers import ParsedAnswer
from seedgrade.grading.parsing.numbers import MIN_SIGNIFICANT_DIGITS, is_number
from seedgrade.grading.parsing.submission_json import decode_json
from seedgrade.grading.parsing.uploads import list_file_references

# The text of a part's fields, in the order of `get_field_names`.
type FieldValues = list[str]


def get_field_names(part: Part) -> list[str]:
    """Return the names of the form fields of `part`."""
    name = f"answer.{part.id}"
    if labels := part.kind.labels:
        return [*(f"{name}.{label}" for label in labels), f"paste.{part.id}"]
    return [name]


def read_field_values(form: Mapping[str, object], part: Part) -> FieldValues:
    """Return the normalized values of the fields of `part`, with "" for a missing field."""
    values = (form.get(name) for name in get_field_names(part))
    return [_normalize_field_text(value) if isinstance(value, str) else "" for value in values]


def read_seeds(form: Mapping[str, str]) -> dict[str, int] | None:
    """Return the seeds in the form's `seed.NAME` fields, or None if it has no such field.

    Raises:
        InvalidValueError: A field is blank or is not a seed.
    """
    fields = {name.removeprefix("seed."): form[name] for name in form if name.startswith("seed.")}
    if not all(text.strip() for text in fields.values()):
        raise InvalidValueError("Enter each seed that you used, under “Your seeds”, and try again.")
    return parse_seed_values(fields) or None


def build_answers(values_by_part: Mapping[Part, FieldValues]) -> dict[str, Any]:
    """Return the raw answers by part id, omitting blank parts.

    Raises:
        InvalidSubmissionError: The answers exceed a limit that the JSON API also enforces.
    """
    answers = {
        part.id: _build_raw_answer(part, values)
        for part, values in values_by_part.items()
        if any(values)
    }
    return dict(decode_json(json.dumps(answers, ensure_ascii=False)))


def is_partly_filled(part: Part, values: FieldValues) -> bool:
    """Return whether `values` answer some of the labels of `part`, and not all of them."""
    raw_answer = _build_raw_answer(part, values)
    return isinstance(raw_answer, dict) and 0 < len(raw_answer) < len(part.kind.labels)


def to_field_values(grader: Grader, part: Part, raw_answer: Any) -> FieldValues:
    """Return field values that parse to the same answer as `raw_answer`.

    Resubmitting them therefore costs no attempt. An answer that cannot be split over the fields
    is returned as text in the last field.
    """
    if raw_answer is None:
        return [""] * len(get_field_names(part))
    if isinstance(part.kind, UploadType) and (references := list_file_references(raw_answer)):
        return [", ".join(reference.name for reference in references)]  # For display only.
    if answer := _parse_answer(grader, part, raw_answer):
        for candidate in (_get_verbatim_values(part, raw_answer), _format_answer(part, answer)):
            if candidate is None:
                continue
            values = [_normalize_field_text(text) for text in candidate]
            reparsed = _parse_answer(grader, part, _build_raw_answer(part, values))
            if reparsed and (reparsed.values, reparsed.ranges) == (answer.values, answer.ranges):
                return values
    text = raw_answer if isinstance(raw_answer, str) else json.dumps(raw_answer, ensure_ascii=False)
    if isinstance(part.kind, Number):
        text = " ".join(text.split())  # Its field is a single-line input.
    return [*("" for _ in part.kind.labels), _normalize_field_text(text)]


def _get_verbatim_values(part: Part, raw_answer: Any) -> FieldValues | None:
    """Return the student's original text, if `raw_answer` already has one string per field."""
    if labels := part.kind.labels:
        if isinstance(raw_answer, dict) and all(isinstance(v, str) for v in raw_answer.values()):
            return [*(raw_answer.get(label, "") for label in labels), ""]
    elif isinstance(raw_answer, str) and isinstance(part.kind, Number) and is_number(raw_answer):
        return [raw_answer]
    return None


def _build_raw_answer(part: Part, values: FieldValues) -> object:
    *labelled_values, free_text = values
    if free_text or not labelled_values:
        return free_text
    values_by_label = {
        label: value
        for label, value in zip(part.kind.labels, labelled_values, strict=True)
        if value
    }
    if len(values_by_label) == 1:
        (text,) = values_by_label.values()
        if len(text.split()) > 1 and not is_number(text):
            return text  # A whole vector was pasted into one field.
    return values_by_label


def _parse_answer(grader: Grader, part: Part, raw_answer: Any) -> ParsedAnswer | None:
    return grader.parse_answers({part.id: raw_answer}).answers.get(part.id)


def _format_answer(part: Part, answer: ParsedAnswer) -> FieldValues:
    def format_value(value: float | str | None) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        if isinstance(part.kind, Choice):
            return part.kind.options[int(value)]
        if isinstance(part.kind, Counts):
            return str(int(value))
        padded = f"{value:#.{MIN_SIGNIFICANT_DIGITS}g}".removesuffix(".")
        can_pad = float(padded) == value and not answer.has_too_few_digits
        return padded if can_pad else repr(value).removesuffix(".0")

    values = [format_value(value) for value in answer.values]
    return [*values, ""] if part.kind.labels else values


def _normalize_field_text(text: str) -> str:
    """Normalize line endings and trim, so that `text` is stable across a form round trip."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()
