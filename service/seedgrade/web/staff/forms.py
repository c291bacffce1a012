"""Parses submitted forms, and keeps their values for redisplay after an error."""

import hashlib
from dataclasses import dataclass, field
from datetime import datetime
from types import TracebackType
from typing import Self

from starlette.datastructures import FormData, UploadFile

from seedgrade.courses import InvalidValueError, parse_datetime
from seedgrade.courses.versions import StaleVersionError, parse_version
from seedgrade.errors import UserError
from seedgrade.formatting import quote_value
from seedgrade.grading.parsing.numbers import AnswerParseError, parse_number
from seedgrade.http.problems import convert_to_problem
from seedgrade.store.audit import AuditEntry


def compute_digest(value: object) -> str:
    """Return a short digest of `value`'s representation, with which a form detects a change."""
    return hashlib.blake2s(repr(value).encode(), digest_size=8).hexdigest()


class InvalidFieldError(InvalidValueError):
    """An invalid value in the form field `field_name`."""

    def __init__(self, field_name: str, message: str) -> None:
        super().__init__(message)
        self.field_name = field_name


@dataclass
class FormState:
    """A form's submitted values and its error, if any.

    As a context manager it catches and records a `UserError`, so that the handler continues
    after the `with` block and renders the page again.

    The `parse_` methods take the field's `name`, and the `label` that identifies it in messages.
    They raise `InvalidFieldError` for an invalid value.

    Attributes:
        data: The submitted values, or None if the form is unbound (shown for the first time).
        intervening_changes: The audit entries that made the submission stale, if it was.
    """

    data: FormData | None = None
    error: UserError | None = field(default=None, init=False)
    error_message: str = field(default="", init=False)
    status_code: int = field(default=200, init=False)
    intervening_changes: list[AuditEntry] = field(default_factory=list, init=False)
    _initial_digests: dict[str, str] = field(default_factory=dict, init=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> bool:
        if not isinstance(error, UserError):
            return False
        self.record_error(error)
        return True

    def record_error(self, error: UserError) -> None:
        """Record `error`, so that the page shows it and responds with its status."""
        problem = convert_to_problem(error)
        self.error = error
        self.error_message = problem.detail
        self.status_code = problem.status_code
        if isinstance(error, StaleVersionError):
            self.error_message = "Nothing was saved, because this changed after you opened it."
            self.intervening_changes = error.entries

    @property
    def is_stale(self) -> bool:
        """Whether the submission was rejected because it was based on an outdated version."""
        return isinstance(self.error, StaleVersionError)

    def parse_version(self) -> int | None:
        """Return the version that the form was opened on, or None if it has none."""
        text = self.get_text("opened_version")
        return parse_version(text) if text else None

    def get_base_fields(self, current_version: int) -> dict[str, str]:
        """Return the hidden fields that identify the state that the rendered form is based on.

        Call it after rendering the other fields. A redisplayed form keeps its original base,
        unless it was stale, in which case it has been merged with the current state.
        """
        if self.data is None or self.is_stale:
            return {
                "opened_version": str(current_version),
                "opened_values": " ".join(self._initial_digests.values()),
            }
        return {name: self.get_text(name) for name in ("opened_version", "opened_values")}

    def is_field_invalid(self, name: str) -> bool:
        """Return whether the recorded error concerns the field `name`."""
        return isinstance(self.error, InvalidFieldError) and self.error.field_name == name

    def get_text(self, name: str, initial: str = "") -> str:
        """Return the field's first value, or `initial` if the form is unbound.

        A stale form also returns `initial` for a field that the user did not edit.
        """
        return self._select_value(name, initial, next(iter(self.get_texts(name)), ""))

    def get_texts(self, name: str) -> list[str]:
        """Return all text values of the field, with normalized line endings."""
        values = self.data.getlist(name) if self.data else []
        return [value.replace("\r\n", "\n") for value in values if isinstance(value, str)]

    def is_checked(self, name: str, value: str, initial: bool = False) -> bool:
        """Return whether a checkbox or radio button is checked, or `initial` if unbound."""
        return self._select_value(f"{name}={value}", initial, value in self.get_texts(name))

    def _select_value[Value](self, key: str, initial: Value, submitted: Value) -> Value:
        """Select the value to display, by a three-way merge if the form is stale."""
        self._initial_digests[key] = compute_digest((key, initial))
        if self.data is None:
            return initial
        if self.is_stale:
            opened_digests = " ".join(self.get_texts("opened_values")).split()
            if compute_digest((key, submitted)) in opened_digests:
                return initial
        return submitted

    def parse_number(self, name: str, label: str, unit: str = "") -> float | None:
        """Parse a number with the optional suffix `unit`. Return None for an empty field."""
        text = self.get_text(name).strip().removesuffix(unit).strip()
        if not text:
            return None
        if "%" in text:
            message = f"{label}: {quote_value(text)} is a percentage. Give a plain number."
            raise InvalidFieldError(name, message)
        try:
            return parse_number(text).value
        except AnswerParseError as error:
            raise InvalidFieldError(name, f"{label}: {error}") from None

    def parse_required_number(self, name: str, label: str) -> float:
        """Parse a number, rejecting an empty field."""
        number = self.parse_number(name, label)
        if number is None:
            raise InvalidFieldError(name, f"{label}: give a number.")
        return number

    def parse_integer(self, name: str, label: str) -> int | None:
        """Parse an integer. Return None for an empty field."""
        number = self.parse_number(name, label)
        if number is None:
            return None
        if not number.is_integer():
            raise InvalidFieldError(name, f"{label}: give a whole number.")
        return int(number)

    def parse_percentage(self, name: str, label: str) -> float | None:
        """Parse a percentage as a fraction from 0 to 1. Return None for an empty field."""
        percentage = self.parse_number(name, label, unit="%")
        if percentage is None:
            return None
        if not 0 <= percentage <= 100:
            raise InvalidFieldError(name, f"{label}: give a percentage from 0 to 100.")
        return round(percentage / 100, 12)

    def parse_datetime(self, name: str, label: str, is_deadline: bool = True) -> datetime | None:
        """Parse the date field `name` with the time field `{name}_time`, or None if both are empty.

        A date without a time means the end of the day if `is_deadline`, and otherwise its start.
        """
        date_text = self.get_text(name).strip()
        time_text = self.get_text(f"{name}_time").strip()
        if time_text and not date_text:
            raise InvalidFieldError(name, f"{label}: give a date as well as a time, or clear both.")
        try:
            return parse_datetime(f"{date_text} {time_text}", is_deadline) if date_text else None
        except InvalidValueError as error:
            raise InvalidFieldError(name, f"{label}: {error}") from None

    def read_files(self, name: str) -> list[tuple[str, bytes]]:
        """Return the filename and content of each file uploaded in the field."""
        uploads = self.data.getlist(name) if self.data else []
        # For an empty file input, browsers send an upload with no filename.
        return [
            (upload.filename, upload.file.read())
            for upload in uploads
            if isinstance(upload, UploadFile) and upload.filename
        ]

    def read_required_files(self, name: str) -> list[tuple[str, bytes]]:
        """Return the uploaded files, or raise `InvalidFieldError` if there are none."""
        if files := self.read_files(name):
            return files
        raise InvalidFieldError(name, "Choose a file.")
