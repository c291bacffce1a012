"""Formatting of lists, numbers and user-supplied values for messages and pages."""

import json
from collections.abc import Iterable

from seedgrade.scores import round_half_up

_MAX_QUOTE_LENGTH = 40


def format_list(items: Iterable[str], conjunction: str = "and") -> str:
    """Join one or more `items` as an English list, such as `a, b and c`."""
    *leading, last = items
    return f"{', '.join(leading)} {conjunction} {last}" if leading else last


def format_part_list(part_ids: list[str], conjunction: str = "and") -> str:
    """Format `part_ids` as `part a` or `parts a and b`, or as `part a or b`."""
    noun = "parts" if len(part_ids) > 1 and conjunction == "and" else "part"
    return f"{noun} {format_list(part_ids, conjunction)}"


def format_points(value: float | None) -> str:
    """Format a score with at most two decimals and no trailing zeros, such as `7.5` or `10`.

    `None` means that there is no grade yet, which differs from 0, and formats as a dash.
    """
    return "–" if value is None else f"{round_half_up(value, 2):,.2f}".rstrip("0").rstrip(".")


def format_count(count: float, noun: str, plural: str | None = None) -> str:
    """Format `count` with the matching form of `noun`; `plural` defaults to `noun` plus `s`."""
    if count != 1:
        noun = plural or f"{noun}s"
    return f"{format_points(count)} {noun}"


def format_value(value: object) -> str:
    """Format a setting's value: integers with separators, floats to four significant digits."""
    if isinstance(value, tuple):
        return f"({', '.join(map(format_value, value))})"
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def quote_value(value: object) -> str:
    """Quote a user-supplied value for a message, on one line and truncated if long."""
    if isinstance(value, dict | list):
        return "a list" if isinstance(value, list) else "an object"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _MAX_QUOTE_LENGTH else text[:_MAX_QUOTE_LENGTH] + "…"


def format_quoted_list(values: list[str], max_count: int) -> str:
    """Quote and join the first `max_count` of `values`, followed by the number omitted."""
    items = [quote_value(value) for value in values[:max_count]]
    if len(values) > max_count:
        items.append(f"{len(values) - max_count} more")
    return format_list(items)


def capitalize_sentence(text: str) -> str:
    """Capitalize the first letter, unless `text` starts with an assignment such as `sigma = 3`."""
    return text if text.split()[1:2] == ["="] else text[:1].upper() + text[1:]
