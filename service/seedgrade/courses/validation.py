"""Validation of user-supplied ids, names and comments."""

import re

from seedgrade.courses.errors import InvalidValueError

MAX_NAME_LENGTH = 255
MAX_COMMENT_LENGTH = 10_000
# In place of a course id, this denotes the course of the sender's token.
OWN_COURSE = "-"
COURSE_ID_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,99}")
# PostgreSQL cannot store NUL, and UTF-8 cannot encode a lone surrogate.
_UNSTORABLE_CHARACTER = re.compile("[\0\ud800-\udfff]")


def is_valid_name(text: str) -> bool:
    """Return whether `text` is 1 to MAX_NAME_LENGTH printable characters."""
    return 0 < len(text) <= MAX_NAME_LENGTH and text.isprintable()


def clean_line(label: str, text: str) -> str:
    """Collapse whitespace, then apply `clean_text` with a limit of MAX_NAME_LENGTH."""
    return clean_text(label, " ".join(text.split()), MAX_NAME_LENGTH)


def clean_text(label: str, text: str, max_length: int = MAX_COMMENT_LENGTH) -> str:
    """Return `text` without leading and trailing whitespace.

    Raises:
        InvalidValueError: `text` exceeds `max_length` or has a character that cannot be stored.
            The message begins with `label`.
    """
    if len(text) > max_length:
        raise InvalidValueError(f"{label} is longer than {max_length:,} characters.")
    if _UNSTORABLE_CHARACTER.search(text):
        raise InvalidValueError(f"{label} contains a character that is not text.")
    return text.strip()
