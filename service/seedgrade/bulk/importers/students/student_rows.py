"""Detection of the rows of an export that are not students: settings, totals, staff and tests."""

import re
from collections.abc import Sequence

from seedgrade.bulk.importers.students.identity_columns import IdentityColumns
from seedgrade.bulk.importers.students.student_matching import StudentIdentity, normalize_text
from seedgrade.formatting import quote_value

_MAX_POINTS_LABEL = re.compile(
    r"(max(imum)?|total|possible)?points(possible)?|maximum|max(imum)?(grade|score|marks?)|outof"
    r"|(mogliche)?punkte|puntos(posibles)?|pontos(possiveis)?|pointspossibles|punti|punten"
)
_SUMMARY_LABEL = re.compile(
    r"(overall|group|class|course)?(totals?|sum|mean|average|median|count|st(d|andard)?dev(iation)?)"
    r"|moyenne|promedio|durchschnitt|mittelwert|summe|gemiddelde"
)
_ROLE_HEADING = re.compile(
    r"(course|user)?(roles?|rollen?|rol|ruol[oi]|papel|papeis)(name)?|(user|enroll?ment)type"
)
_STATUS_HEADING = re.compile(r"(registration|enroll?ment)?status")
_INACTIVE_STATUS = re.compile(r"(?i)\b(drop(ped)?|withdr[ae]wn?|wait.?list(ed)?)\b")
_STUDENT_ROLE = re.compile(
    r"stud|learner|etudiant|estudi|alun|alumn|teilnehm|apprenant|participant|eleve|schuler"
)
_OTHER_ROLE = re.compile(
    r"instructor|teach|tutor|grader|observer|designer|admin|manager|faculty|professor|lecturer"
    r"|builder|guest|demo|test|staff|assistant|hilfskraft|enseignant|docent|dozent|profesor"
    r"|^ta(enrollment)?$|^[pt]$"  # Blackboard's codes for an instructor and an assistant.
)
_TEST_ACCOUNT = re.compile(r"(?i).*_previewuser|demo\.student.*")


def is_max_points_row(cells: Sequence[str]) -> bool:
    """Return whether a row states each column's maximum, as Canvas's "Points Possible" does."""
    label = next((cell for cell in cells if cell.strip()), "")
    return bool(_MAX_POINTS_LABEL.fullmatch(normalize_text(label)))


class StudentRowFilter:
    """Tells one table's student rows from its other rows, by their structure."""

    def __init__(
        self, header: Sequence[str], sample: Sequence[Sequence[str]], identity: IdentityColumns
    ) -> None:
        fields = identity.field_indices
        self._canvas_index = fields.get("canvas")
        self._identifier_indices = [
            index
            for field, index in fields.items()
            if field not in ("name", "first", "last") and any(row[index].strip() for row in sample)
        ]
        self._name_indices = [
            fields[field] for field in ("first", "last", "name") if field in fields
        ][:2]
        self._field_indices = list(fields.values())
        self._student_index = fields.get("student")  # It may hold names.
        self.role_index = _find_heading_index(header, _ROLE_HEADING)
        self._status_index = _find_heading_index(header, _STATUS_HEADING)
        self._has_student_roles = self.role_index is not None and any(
            _STUDENT_ROLE.search(normalize_text(row[self.role_index])) for row in sample
        )

    def is_lms_setting(self, cells: Sequence[str]) -> bool:
        """Return whether the row is one that Canvas puts above the students. It has no user id."""
        return self._canvas_index is not None and not cells[self._canvas_index].strip()

    def _has_only_a_label(self, cells: Sequence[str]) -> bool:
        """Return whether the row has no identifier, and one cell where two names belong."""
        if len(self._name_indices) < 2 or not self._identifier_indices:
            return False
        if any(cells[index].strip() for index in self._identifier_indices):
            return False
        return [bool(cells[index].strip()) for index in self._name_indices].count(True) == 1

    def _has_text_for_an_id(self, student: StudentIdentity, cells: Sequence[str]) -> bool:
        """Return whether the row's only identity cell is a phrase, in a first column of ids."""
        if " " not in student.id or len(self._field_indices) < 2:
            return False
        filled_indices = [index for index in self._field_indices if cells[index].strip()]
        return filled_indices == [0] and 0 in self._identifier_indices and self._student_index != 0

    def get_exclusion_reason(self, student: StudentIdentity, cells: Sequence[str]) -> str | None:
        """Return why the row `cells`, which was read as `student`, is not a student's."""
        is_note = self._has_only_a_label(cells) or self._has_text_for_an_id(student, cells)
        if is_note or _is_label(student.id):
            return f"{quote_value(student.id)} looks like a note or a total"
        if student.is_canvas_test_student:
            return f"{student} is Canvas's test student"
        if any(map(_TEST_ACCOUNT.fullmatch, (student.id, *student.aliases))):
            return f"{student} is the LMS's test student"
        if self.role_index is not None:
            role = cells[self.role_index].strip()
            normalized_role = normalize_text(role)
            is_unknown_role = self._has_student_roles and not _STUDENT_ROLE.search(normalized_role)
            if role and (is_unknown_role or _OTHER_ROLE.search(normalized_role)):
                return f"{student} has the role {quote_value(role)}"
        if self._status_index is not None and _INACTIVE_STATUS.search(cells[self._status_index]):
            return f"{student} has the status {quote_value(cells[self._status_index].strip())}"
        return None


def _find_heading_index(header: Sequence[str], pattern: re.Pattern[str]) -> int | None:
    headings = map(normalize_text, header)
    return next((index for index, text in enumerate(headings) if pattern.fullmatch(text)), None)


def _is_label(student_id: str) -> bool:
    if student_id[-1].isdigit():  # The usual case, which needs no normalization.
        return False
    label = normalize_text(student_id)
    return bool(_SUMMARY_LABEL.fullmatch(label)) or is_max_points_row([label])
