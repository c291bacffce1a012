"""Import of a roster from a class list, a class file or an LMS's gradebook export."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import getaddresses

from seedgrade.bulk.import_errors import ImportIssue, InvalidFileError
from seedgrade.bulk.importers.answers.from_json import looks_like_json
from seedgrade.bulk.importers.sources import FileInput, SourceFile, decode_text, open_sources
from seedgrade.bulk.importers.students.export_structure import is_email_address
from seedgrade.bulk.importers.students.file_owners import assign_owners
from seedgrade.bulk.importers.students.identity_columns import (
    IdentityColumns,
    is_identity_heading,
)
from seedgrade.bulk.importers.students.student_matching import StudentIdentity, normalize_text
from seedgrade.bulk.importers.students.student_rows import StudentRowFilter
from seedgrade.bulk.importers.tables.reader import (
    InputTable,
    check_line_count,
    check_value_count,
    read_tables,
)
from seedgrade.bulk.importers.tables.workbooks import is_workbook
from seedgrade.formatting import format_list, quote_value

_RosterEntries = Iterator[tuple[str, StudentIdentity | None, str]]
"""Each entry's location, student and section."""

_ID_CHARACTER = re.compile(r"[\d@]")
_RECIPIENT_START = re.compile(r"[^@\n]{0,200}@")
_SECTION_HEADINGS = (
    "section", "sections", "sectionname", "group", "groups", "gruppe", "gruppen", "groupe",
    "groupes", "grupo", "grupos",
)  # fmt: skip


@dataclass
class RosterFile:
    """The distinct students in a roster file, and the issues found in it.

    `sections` has the section of each student that the file gives one, by student id.
    """

    students: list[StudentIdentity]
    issues: list[ImportIssue]
    sections: dict[str, str]


def read_roster(file_input: FileInput) -> RosterFile:
    """Read the students in `file_input`. Of several rows with one id, the first is kept.

    Raises:
        InvalidFileError: If the file is unreadable or lists no students.
    """
    name = str(file_input[0] if isinstance(file_input, tuple) else file_input)
    issues: list[ImportIssue] = []
    students: dict[str, StudentIdentity] = {}
    sections: dict[str, str] = {}
    with open_sources([file_input]) as sources:
        for source, owner in assign_owners(sources, ""):
            if owner.is_authoritative:
                students.setdefault(owner.student.id.casefold(), owner.student)
                continue
            for location, student, section in _iter_roster_entries(source, issues):
                if student is None:
                    issues.append(
                        ImportIssue(location, "This names no student, so it was left out.")
                    )
                elif students.setdefault(student.id.casefold(), student) is not student:
                    issues.append(
                        ImportIssue(location, f"{student} is listed again. The first counts.")
                    )
                elif section:
                    sections[student.id] = section
    if not students:
        raise InvalidFileError(name, "There are no students here.")
    return RosterFile(list(students.values()), issues, sections)


def _iter_roster_entries(source: SourceFile, issues: list[ImportIssue]) -> _RosterEntries:
    data = source.read()
    text = "" if is_workbook(data) else decode_text(source.name, data).content
    if looks_like_json(text):
        yield from _iter_json_entries(source.name, text)
        return
    check_line_count(source.name, text)
    if _is_bare_list(text):
        yield from _iter_bare_entries(source.name, text, issues)
        return
    if recipients := _parse_recipients(text):
        for number, (name, address) in enumerate(recipients, 1):
            yield f"{source.name}, item {number}", StudentIdentity(address, name, address), ""
        return
    message = 'No column names the students. Call one "id", "student" or "email".'
    has_usable_table, skipped_sheet_issues = False, []
    for table in read_tables(source.name, data, is_identity_heading, issues):
        if any(map(is_email_address, table.header)):
            cause = "The first row is a student. Add a row of headings, such as id,name,email."
            raise InvalidFileError(table.name, cause)
        identity = IdentityColumns(table.header, sample=table.sample_cells)
        if not identity.field_indices:
            skipped_sheet_issues.append(ImportIssue(table.name, message))
            continue
        has_usable_table = True
        yield from _iter_table_entries(table, identity, issues)
    if skipped_sheet_issues and not has_usable_table:
        raise InvalidFileError(source.name, message)
    issues += skipped_sheet_issues


def _is_bare_list(text: str) -> bool:
    """Return whether `text` has one word on each line, and no heading that names students."""
    words = text.split()
    if not words or is_identity_heading(words[0]) or any(mark in text for mark in ',;|"'):
        return False
    return words == [line.strip() for line in text.splitlines() if line.strip()]


def _parse_recipients(text: str) -> list[tuple[str, str]]:
    """Return the names and addresses, if all of `text` is like "Ann Lee <al@example.org>; ..."."""
    if not _RECIPIENT_START.match(text):
        return []
    recipients = getaddresses([", ".join(filter(str.strip, re.split(r"[;\r\n]", text)))])
    return recipients if all(is_email_address(address) for _, address in recipients) else []


def _iter_bare_entries(name: str, text: str, issues: list[ImportIssue]) -> _RosterEntries:
    """Read one id or email address from each line. A first line unlike the rest is a heading."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    first_word = lines[0][1].strip()
    if not _ID_CHARACTER.search(first_word):
        if len(lines) > 1 and all(_ID_CHARACTER.search(line) for _, line in lines[1:]):
            message = f"{quote_value(first_word)} was read as a heading, and not as a student."
            del lines[0]
        else:
            message = f"No heading was recognized, so {quote_value(first_word)} was read as an id."
        issues.append(ImportIssue(name, message))
    identity = IdentityColumns(["email" if all("@" in line for _, line in lines) else "id"])
    for number, line in lines:
        yield f"{name}, row {number}", identity.read_student([line]), ""


def _iter_table_entries(
    table: InputTable, identity: IdentityColumns, issues: list[ImportIssue]
) -> _RosterEntries:
    headings = list(map(normalize_text, table.header))
    section_index = next(
        (headings.index(heading) for heading in _SECTION_HEADINGS if heading in headings), None
    )
    row_filter = StudentRowFilter(table.header, table.sample_cells, identity)
    _report_unread_columns(table, identity, {section_index, row_filter.role_index}, issues)
    for number, cells in table.rows:
        if row_filter.is_lms_setting(cells):
            continue
        location, student = table.locate_row(number), identity.read_student(cells)
        if student and (reason := row_filter.get_exclusion_reason(student, cells)):
            issues.append(ImportIssue(location, f"{reason}, so the row was left out."))
        else:
            yield location, student, "" if section_index is None else cells[section_index].strip()


def _report_unread_columns(
    table: InputTable,
    identity: IdentityColumns,
    read_indices: set[int | None],
    issues: list[ImportIssue],
) -> None:
    """Name the unrecognized columns, if one of them could hold a missing id or part of a name."""
    fields = identity.field_indices.keys()
    has_id = not fields.isdisjoint({"id", "student", "login", "canvas", "moodle"})
    has_half_a_name = ("first" in fields) != ("last" in fields) and "name" not in fields
    unread_headings = [
        quote_value(heading)
        for index, heading in enumerate(table.header)
        if heading.strip() and index not in identity.indices and index not in read_indices
    ]
    if unread_headings and (has_half_a_name or not has_id):
        message = (
            f"Not read: {format_list(unread_headings[:5])}. If one holds ids or names, call it "
            '"id", "first name" or "last name".'
        )
        issues.append(ImportIssue(table.name, message))


def _iter_json_entries(name: str, text: str) -> _RosterEntries:
    check_value_count(name, text, ",[{")
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    records: list[object] = []
    text = text.strip()
    offset = 0
    try:
        while offset < len(text):
            value, offset = decoder.raw_decode(text, offset)
            value = value.get("students", value) if isinstance(value, dict) else value
            records += value if isinstance(value, list) else [value]
            while text[offset : offset + 1].isspace():
                offset += 1
    except (ValueError, RecursionError) as error:
        raise InvalidFileError(name, f"This is not valid JSON: {error}.") from None
    for number, record in enumerate(records, 1):
        fields = record if isinstance(record, dict) else {"id": record}
        cells = [
            value.encode(errors="replace").decode().replace("\0", "")
            if isinstance(value, str)
            else ""
            for value in fields.values()
        ]
        section = dict(zip(fields, cells, strict=True)).get("section", "")
        yield f"{name}, item {number}", IdentityColumns(list(fields)).read_student(cells), section
