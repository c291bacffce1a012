"""Detection of the columns that identify a student, in plain files and LMS exports."""

import re
from collections.abc import Sequence
from typing import Literal

from seedgrade.bulk.importers.students.export_structure import (
    Sample,
    find_email_index,
    find_worksheet_columns,
    has_blackboard_columns,
    has_moodle_export_time,
    parse_participant_number,
)
from seedgrade.bulk.importers.students.student_matching import StudentIdentity, normalize_text

IdentityField = Literal[
    "student", "id", "number", "login", "email", "name", "first", "last", "canvas", "moodle"
]

# Within a field, earlier headings are preferred. "student" may hold either an id or a name.
_HEADINGS_BY_FIELD: dict[IdentityField, str] = {
    "id": "studentid studentnumber studentno studentnr sisuserid sisid orgdefinedid idnumber sid "
    "matrikelnummer matriculationnumber matricnumber matricno matric matriculation "
    "matrikelnr matricola matricula numeroetudiant registrationnumber regno candidatenumber "
    "universityid campusid idnummer numerodidentification numerodeid rollnumber rollno "
    "matrnr studentnummer numerodetudiant netudiant noetudiant codeetudiant numerodeestudiante "
    "iddeestudiante emplid bannerid uid userid id",
    "student": "student students learner etudiant estudiante",
    "login": "username sisloginid login loginid netid computingid user anmeldename benutzername "
    "nomdutilisateur nombredeusuario",
    "email": "email emailaddress studentemail mail emailadresse adresseemail adressedemessagerie "
    "courriel adressedecourriel correo correoelectronico direcciondecorreoelectronico",
    "name": "name fullname studentname lastfirst firstnamelastname vollstandigername nomcomplet "
    "nombrecompleto nomecompleto nom nombre nome naam",
    "first": "firstname firstnames givenname givennames forename forenames first vorname prenom "
    "voornaam",
    "last": "lastname surname familyname last nachname nomdefamille apellidos achternaam "
    "cognome sobrenome",
    "moodle": "identifier",
}
_FIELDS_BY_HEADING = {
    heading: (field, rank)
    for field, headings in _HEADINGS_BY_FIELD.items()
    for rank, heading in enumerate(headings.split())
}
_QUESTION_PREFIX = re.compile(r"^\d*(?:please)?(?:whatis|whats|enter|type)?(?:your)?")
_QUALIFIER = re.compile(r"^(?:university|uni|college|school|campus|institutional|official|student)")
_CONTROL_CHARACTERS = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_FORMS_HEADINGS = {"starttime", "completiontime", "startzeit", "heurededebut", "horadeinicio"}
_CANVAS_HEADINGS = {"sisuserid", "sisloginid", "sisid", "sectionid"}


def _classify_heading(heading: str) -> tuple[IdentityField, int] | None:
    text = _QUESTION_PREFIX.sub("", normalize_text(heading), count=1)
    return _FIELDS_BY_HEADING.get(text) or _FIELDS_BY_HEADING.get(_QUALIFIER.sub("", text))


def _infer_field_indices(header: Sequence[str], sample: Sample) -> dict[IdentityField, int]:
    """Find the identity columns of an LMS's export by position, whatever its language."""
    # Blackboard's columns can be hidden or moved, so English headings take precedence.
    if has_blackboard_columns(header) and "username" not in map(normalize_text, header):
        return {"last": 0, "first": 1, "login": 2, "id": 3}
    if find_worksheet_columns(sample) is not None:
        return {"moodle": 0, "name": 1}
    if has_moodle_export_time(sample) and find_email_index(sample) == 5:
        return {"first": 0, "last": 1, "id": 2}
    return {}


def is_row_number(name: str) -> bool:
    """Return whether a row name could be a row number, which a filtered data frame retains."""
    return bool(re.fullmatch(r"0|[1-9]\d{0,2}", name))


def is_identity_heading(heading: str) -> bool:
    """Return whether `heading` names a student's id, login, email or name."""
    return _classify_heading(heading) is not None


class IdentityColumns:
    """The columns of one table that identify the student.

    Attributes:
        field_indices: The preferred column for each field. `overrides` takes precedence.
        indices: Every identity column, including those that are not preferred.
    """

    def __init__(
        self,
        header: Sequence[str],
        overrides: dict[IdentityField, int] | None = None,
        sample: Sample = (),
    ) -> None:
        """Find the columns by `header`, and by the cells of `sample` where a heading is unknown."""
        inferred_indices = _infer_field_indices(header, sample)
        normalized = set(map(normalize_text, header))
        is_canvas = (
            bool(normalized & _CANVAS_HEADINGS) or {"student", "id", "section"} <= normalized
        )
        # Brightspace prefixes its identifiers with "#".
        self._has_hash_prefix = "endoflineindicator" in normalized or "orgdefinedid" in normalized
        self._has_participant_numbers = "moodle" in inferred_indices
        self.indices: set[int] = set()
        candidates: list[tuple[int, int, IdentityField]] = []
        for index, heading in enumerate(header):
            ranked_field = _classify_heading(heading)
            if ranked_field and index not in inferred_indices.values():
                field, rank = ranked_field
                self.indices.add(index)
                if normalize_text(heading) == "id":
                    if normalized & _FORMS_HEADINGS:
                        continue  # Microsoft Forms numbers the responses.
                    field = (
                        "canvas" if is_canvas else "number" if "student" in normalized else field
                    )
                candidates.append(
                    (rank, index, "name" if is_canvas and field == "student" else field)
                )
        self.field_indices = {field: index for _, index, field in sorted(candidates, reverse=True)}
        self.field_indices |= inferred_indices | (overrides or {})
        if "email" not in self.field_indices:
            email_index = find_email_index(sample)
            if email_index is not None and email_index not in self.field_indices.values():
                self.field_indices["email"] = email_index
        self.indices |= set(self.field_indices.values())
        self._has_only_id = self.field_indices.keys() <= {
            "student"
        } or self.field_indices.keys() <= {"id"}

    def read_student(self, cells: Sequence[str]) -> StudentIdentity | None:
        """Return the student in a row, or None if its identity cells are empty."""
        fields = {
            field: text
            for field, index in self.field_indices.items()
            if (text := _normalize_whitespace(cells[index])) and text not in ("NA", "anonymous")
        }
        if not fields:
            return None
        if self._has_hash_prefix:
            fields = {field: text.removeprefix("#") for field, text in fields.items()}
        elif self._has_only_id:
            text = _strip_text_marker(*fields.values())
            # Several words without a digit are a name, and may be matched as one.
            return StudentIdentity(text, text if " " in text and not re.search(r"\d", text) else "")
        elif self._has_participant_numbers and "moodle" in fields:
            fields["moodle"] = f"Participant {parse_participant_number(fields['moodle'])}"
        return _build_identity(fields)


def _build_identity(fields: dict[IdentityField, str]) -> StudentIdentity | None:
    get = fields.get
    student_id, student = _strip_text_marker(get("id", "")), _strip_text_marker(get("student", ""))
    if not re.search(r"\d", student):  # If "student" holds an id, "id" is a row number.
        student_id = student_id or _strip_text_marker(get("number", ""))
    name = _join_name(get("first", ""), get("last", ""), get("name", ""))
    if student_id and not name:
        name, student = student, ""
    login = get("login", "")
    email = get("email", "") or (login if "@" in login else "")
    lms_id = f"canvas:{fields['canvas']}" if "canvas" in fields else ""
    participant = re.fullmatch(r"\D+ (\d+)", get("moodle", ""))
    if participant:
        lms_id = f"moodle:{participant[1]}"
    identifier = "" if participant else get("moodle", "")
    ids = [text for text in (student_id, student, identifier, login, get("canvas", "")) if text]
    primary_id = ids[0] if ids else email or name or get("moodle", "")
    return StudentIdentity(primary_id, name, email, tuple(ids[1:]), lms_id) if primary_id else None


def _join_name(first: str, last: str, name: str) -> str:
    """Return a full name. Beside "Prénom" or "Apellidos", a plain `name` is the other half."""
    if first and last:
        return f"{first} {last}"
    has_several_words = " " in name or "," in name
    if not (first or last) or (
        has_several_words and normalize_text(first or last) in normalize_text(name)
    ):
        return name
    return f"{first or name} {last or name}".strip()


def _normalize_whitespace(text: str) -> str:
    return " ".join(_CONTROL_CHARACTERS.sub(" ", text).split())


def _strip_text_marker(text: str) -> str:
    """Remove the ="00429" or '00429 notation that preserves leading zeros in a spreadsheet."""
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1]
    return text[1:] if text.startswith("'") and text[1:].isdigit() else text
