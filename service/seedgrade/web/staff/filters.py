"""Jinja filters for the staff templates."""

import math
from base64 import b64encode
from collections.abc import Callable
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup

from seedgrade.bulk.exporters.reports import format_raw_answer
from seedgrade.formatting import format_list, format_part_list
from seedgrade.grading.resubmission_advice import remove_resubmission_advice
from seedgrade.http.filters import render_time_element

_AUDIT_ACTION_LABELS = {
    "course": "Set the course's details",
    "enrol": "Enrolled",
    "edit": "Edited the details",
    "section": "Changed section",
    "remove": "Removed from the course",
    "reissue": "Replaced the sign-in link",
    "publish": "Set the policy",
    "release": "Released the solution",
    "unrelease": "Hid the solution",
    "withdraw": "Withdrew",
    "upload": "Uploaded",
    "delete upload": "Deleted the upload",
    "mark": "Marked",
    "rubric": "Edited the rubric",
    "settle": "Chose an ambiguous answer",
    "review": "Gave credit or a comment",
    "override": "Override",
    "extend": "Extension",
    "record": "Recorded a file",
    "regrade": "Regraded",
}


def format_audit_action(action: str) -> str:
    """Return the display label of an audit entry's `action`."""
    return _AUDIT_ACTION_LABELS.get(action, action.capitalize())


def build_section_field_name(section: str) -> str:
    """Return the name of the form field for a section's deadline. It is also a valid HTML id."""
    return f"section_due.{section.encode(errors='replace').hex()}"


def format_input_number(value: float | None) -> str:
    """Format `value` for a form field, with enough digits that saving does not change it."""
    return "" if value is None else f"{value:.12g}"


def format_percentage(fraction: float | None) -> str:
    """Format `fraction` as a percentage, without the percent sign."""
    return format_input_number(None if fraction is None else 100 * fraction)


def format_expected_answer(answer: Any) -> str:
    """Format one part of an answer key as text, with seven significant digits."""
    if isinstance(answer, dict):
        return format_raw_answer({label: format_expected_answer(v) for label, v in answer.items()})
    if isinstance(answer, list):
        return format_raw_answer(list(map(format_expected_answer, answer)))
    return f"{answer:.7g}" if isinstance(answer, float) else str(answer)


def encode_data_url(content: bytes) -> str:
    """Encode a file as a `data:` URL, to embed a download in a page.

    The server stores no plaintext tokens, so a later request could not return a file of them.
    """
    return f"data:application/octet-stream;base64,{b64encode(content).decode()}"


def convert_timezone(timestamp: datetime, timezone: str) -> datetime:
    """Convert `timestamp` to the IANA time zone `timezone`."""
    return timestamp.astimezone(ZoneInfo(timezone))


def format_short_time(timestamp: datetime, timezone: str) -> Markup:
    """Render `timestamp` for a table cell, without the weekday or the time zone's name."""
    local_time = convert_timezone(timestamp, timezone)
    return render_time_element(local_time, f"{local_time.day} {local_time:%b %Y, %H:%M}")


def format_probability_bound(probability: float) -> str:
    """Format an upper bound on a probability by its order of magnitude: `under 1 in 1,000`."""
    if probability <= 1e-9:
        return "under 1 in a billion"
    return f"under 1 in {10 ** math.floor(-math.log10(probability)):,}"


FILTERS: dict[str, Callable[..., Any]] = {
    "build_section_field_name": build_section_field_name,
    "convert_timezone": convert_timezone,
    "encode_data_url": encode_data_url,
    "format_audit_action": format_audit_action,
    "format_expected_answer": format_expected_answer,
    "format_input_number": format_input_number,
    "format_list": format_list,
    "format_part_list": format_part_list,
    "format_percentage": format_percentage,
    "format_probability_bound": format_probability_bound,
    "format_raw_answer": format_raw_answer,
    "format_short_time": format_short_time,
    "remove_resubmission_advice": remove_resubmission_advice,
}
