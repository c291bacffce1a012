"""Student identities, and their matching against a roster."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from seedgrade.courses.domain.student_ids import normalize_id
from seedgrade.formatting import format_list


@dataclass(frozen=True, slots=True)
class StudentIdentity:
    """A student as a file identifies them.

    `aliases` are secondary identifiers, such as logins. `lms_id` is an LMS's internal id, such as
    "canvas:4101".
    """

    id: str
    name: str = ""
    email: str = ""
    aliases: tuple[str, ...] = ()
    lms_id: str = ""

    def __str__(self) -> str:
        return f"{self.id} ({self.name})" if self.name not in ("", self.id) else self.id

    @property
    def is_canvas_test_student(self) -> bool:
        """Whether this is the account that Canvas creates for Student View."""
        if not self.lms_id:
            return False
        # Its name is translated, and its login is a random SHA-1 digest.
        has_test_login = any(re.fullmatch("[0-9a-f]{40}", key) for key in (self.id, *self.aliases))
        return self.name == "Student, Test" or has_test_login

    @property
    def has_own_id(self) -> bool:
        """Whether `id` is a real student id, and not a copy of the name, email or LMS id."""
        return self.id not in (self.name, self.email, self.lms_id.partition(":")[2])


@dataclass(frozen=True)
class StudentMatch:
    """The matching roster entry, or None and the reason why there is no unique match."""

    student: StudentIdentity | None
    reason: str = ""


def normalize_text(text: str) -> str:
    """Reduce `text` to case-folded letters and digits, without accents."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold())


def _get_id_hint_key(student_id: str) -> str:
    """Normalize an id for suggesting a match, also ignoring punctuation and accents."""
    return normalize_text(normalize_id(student_id))


def _get_name_rotations(name: str) -> set[str]:
    """Return each word order that an LMS may use: "Inés Quill", "Quill, Inés", "quillines"."""
    words = [normalize_text(word) for word in re.split(r"[\s,]+", name)[:12]]
    return {"".join(words[offset:] + words[:offset]) for offset in range(len(words))} - {""}


class StudentMatcher:
    """Finds students on a roster by id, login or email, or by name if they have no id."""

    def __init__(self, students: Iterable[StudentIdentity]) -> None:
        self.students = list(students)
        self._by_id = self._build_index(lambda student: [student.id.casefold()])
        self._by_lms_id = self._build_index(lambda student: [student.lms_id])
        self._by_alias = self._build_index(
            lambda student: map(str.casefold, (student.email, *student.aliases))
        )

    @cached_property
    def _by_name(self) -> dict[str, list[StudentIdentity]]:
        return self._build_index(lambda student: _get_name_rotations(student.name))

    @cached_property
    def _by_loose_id(self) -> dict[str, list[StudentIdentity]]:
        return self._build_index(
            lambda student: map(_get_id_hint_key, (student.id, *student.aliases))
        )

    def _build_index(
        self, keys: Callable[[StudentIdentity], Iterable[str]]
    ) -> dict[str, list[StudentIdentity]]:
        index = defaultdict(list)
        for student in self.students:
            for key in set(keys(student)) - {""}:
                index[key].append(student)
        return dict(index)

    def match_student(self, student: StudentIdentity) -> StudentMatch:
        """Find the unique roster entry for `student`. A near match is only suggested."""
        matches = self._by_lms_id.get(student.lms_id) or self._find_by_identifier(student)
        if not matches and not student.has_own_id:
            matches = [
                other
                for other in self._find_by_name(student)
                if not _have_conflicting_identifiers(student, other)
            ]
        if len(matches) > 1:
            # An id that fell back to an LMS's own number can equal a classmate's student number.
            same_people = [
                other
                for other in self._find_by_name(student)
                if student.email and other.email.casefold() == student.email.casefold()
            ]
            matches = same_people or matches
        if len(matches) == 1:
            return StudentMatch(matches[0])
        if matches:
            return StudentMatch(
                None, f'"{student}" could be any of {format_list(map(str, matches))}.'
            )
        likely_matches = self._by_loose_id.get(_get_id_hint_key(student.id)) or self._find_by_name(
            student
        )
        hint = (
            f" The likely match is {' or '.join(map(str, likely_matches))}."
            if likely_matches
            else ""
        )
        return StudentMatch(None, f'"{student}" matches nobody.{hint}')

    def _find_by_identifier(self, student: StudentIdentity) -> list[StudentIdentity]:
        matches: list[StudentIdentity] = []
        for key in map(str.casefold, (student.id, student.email)):
            matches += self._by_id.get(key) or self._by_alias.get(key, [])
        for alias in () if matches else map(str.casefold, student.aliases):
            matches += self._by_id.get(alias) or self._by_alias.get(alias, [])
        if student.lms_id and not student.has_own_id:
            # An LMS's number can equal someone else's student id by chance.
            name_matches = self._find_by_name(student)
            matches = [
                other
                for other in matches
                if other in name_matches or not other.name or other.email == student.email != ""
            ]
        return list(dict.fromkeys(matches))

    def _find_by_name(self, student: StudentIdentity) -> list[StudentIdentity]:
        return self._by_name.get(normalize_text(student.name), [])


def _have_conflicting_identifiers(first: StudentIdentity, other: StudentIdentity) -> bool:
    """Return whether two students with the same name differ by email or Canvas id."""
    if first.email and other.email and first.email.casefold() != other.email.casefold():
        return True
    return all(student.lms_id.startswith("canvas:") for student in (first, other))
