"""Selects the answers that a submitted form sends."""

from collections.abc import Mapping
from typing import Any

from reference.steps import Part
from seedgrade.formatting import format_part_list
from seedgrade.http.problems import ProblemError
from seedgrade.web.fields import (
    FieldValues,
    build_answers,
    is_partly_filled,
    read_field_values,
)
from seedgrade.web.part_forms import serialize_field_values

type TextFields = Mapping[str, str]


def select_answers(form: TextFields, parts: Mapping[str, Part]) -> dict[str, Any]:
    """Return the answer of the clicked part, or else all edited answers with no empty field."""
    if clicked_part := parts.get(form.get("part", "")):
        answers = build_answers({clicked_part: read_field_values(form, clicked_part)})
        empty_message = "Enter an answer first."
    else:
        answers = build_answers(
            {
                part: values
                for part in parts.values()
                if (values := read_edited_values(form, part)) and not is_partly_filled(part, values)
            }
        )
        empty_message = describe_skipped_parts(form, parts) or "There is nothing new to send."
    if not answers:
        raise ProblemError(422, empty_message)
    return answers


def read_edited_values(form: TextFields, part: Part) -> FieldValues | None:
    """Return the part's field values, or None if they are blank or unedited.

    An unedited part is not resubmitted, because a client may have sent a newer answer since.
    """
    values = read_field_values(form, part)
    if any(values) and serialize_field_values(values) != form.get(f"sent.{part.id}"):
        return values
    return None


def describe_skipped_parts(form: TextFields, parts: Mapping[str, Part]) -> str:
    """Name the edited parts that the button for all parts omits because a field is empty."""
    part_ids = [
        part.id
        for part in parts.values()
        if (values := read_edited_values(form, part)) and is_partly_filled(part, values)
    ]
    if not part_ids or form.get("part") in parts:
        return ""
    return (
        f"Not sent, because a field is empty: {format_part_list(part_ids)}. Fill it in, or use "
        "the part's own Submit button."
    )
