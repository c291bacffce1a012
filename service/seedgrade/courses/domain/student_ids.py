"""Matching of student ids that a spreadsheet has altered."""

from collections.abc import Iterable


def normalize_id(student_id: str) -> str:
    """Remove what a spreadsheet can change in an id: case, leading zeros and a `.0` suffix."""
    return student_id.casefold().removesuffix(".0").lstrip("0")


class FuzzyIdIndex:
    """An index of ids by their normalized form, so that `429` and `429.0` find `00429`."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids_by_key = {normalize_id(student_id): student_id for student_id in ids}

    def find_match(self, student_id: str) -> str | None:
        """Return an indexed id with the same normalized form as `student_id`, if any."""
        return self._ids_by_key.get(normalize_id(student_id))
