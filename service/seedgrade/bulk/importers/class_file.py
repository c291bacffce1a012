"""Import of a class's answers from files in any supported format."""

import html
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from seedgrade.bulk.documents import DOCUMENT_SUFFIXES, DocumentReader, NoHeadingError, is_document
from seedgrade.bulk.import_errors import ImportIssue, InvalidFileError
from seedgrade.bulk.importers.answers.column_matching import ColumnMatcher
from seedgrade.bulk.importers.answers.from_documents import DocumentCallback, DocumentImporter
from seedgrade.bulk.importers.answers.from_json import looks_like_json, read_answer_json
from seedgrade.bulk.importers.answers.from_tables import read_answer_table
from seedgrade.bulk.importers.deduplication import deduplicate_submissions, report_similar_ids
from seedgrade.bulk.importers.import_state import FileOwner, ImportState
from seedgrade.bulk.importers.sources import FileInput, SourceFile, decode_text, open_sources
from seedgrade.bulk.importers.students.file_owners import assign_owners, is_late
from seedgrade.bulk.importers.students.student_matching import StudentIdentity, StudentMatcher
from seedgrade.bulk.importers.tables.reader import InputTable, read_delimited_text, read_tables
from seedgrade.bulk.importers.tables.workbooks import is_workbook
from seedgrade.bulk.importers.timestamps import DateOrder
from seedgrade.bulk.submissions import ImportedSubmission
from seedgrade.catalog import LoadedAssignment
from seedgrade.errors import UserError
from seedgrade.formatting import quote_value

_INDIVIDUAL_SUFFIXES = DOCUMENT_SUFFIXES | {".json"}


@dataclass
class ClassFile:
    """One submission per student. `parts` are the part ids found in the files, in handout order."""

    submissions: list[ImportedSubmission]
    issues: list[ImportIssue]
    parts: list[str]


def read_class(
    loaded_assignment: LoadedAssignment,
    inputs: Iterable[FileInput],
    *,
    mapping: Mapping[str, str] | None = None,
    roster: Iterable[StudentIdentity] | None = None,
    on_document: DocumentCallback | None = None,
    date_order: DateOrder | None = None,
) -> ClassFile:
    """Read the submissions in `inputs`, keeping one per student.

    Args:
        loaded_assignment: The assignment whose parts the columns are matched to.
        inputs: Files, directories, zip archives or uploads.
        mapping: Explicit column targets, as returned by `parse_mapping`.
        roster: If given, each student is replaced by the matching roster entry, and students
            with no match are reported and excluded.
        on_document: Called with the submission, the bytes and the content of each document as it
            is read, before roster matching and deduplication.
        date_order: How to read a date such as 01/02/2027, if its file does not establish that.

    Raises:
        InvalidFileError: If a whole-class file is unusable, or no submission is found.
        UserError: If `mapping` names an unknown column or target.
    """
    inputs = list(inputs)
    state = ImportState(ColumnMatcher(loaded_assignment, mapping or {}))
    reader = DocumentReader(loaded_assignment, read_all_uploads=on_document is not None)
    documents = DocumentImporter(reader, state, on_document)
    with open_sources(inputs) as sources:
        for source, owner in assign_owners(sources, loaded_assignment.id):
            first_index = len(state.submissions)
            try:
                _read_source(source, owner, state, documents)
            except InvalidFileError as error:
                # An error in one student's file is recoverable; one in a whole-class file is fatal.
                is_individual_file = owner.is_authoritative or (
                    source.path.suffix.lower() in _INDIVIDUAL_SUFFIXES and len(sources) > 1
                )
                if source.member is None and not is_individual_file:
                    raise
                state.issues.append(error.issue)
            if owner.is_authoritative:
                for submission in state.submissions[first_index:]:
                    submission.upload_path = str(source.path)
    documents.add_ambiguous_parts()
    documents.report_source_files()
    if not state.submissions:
        if state.issues:
            raise InvalidFileError.from_issue(state.issues[0])
        names = ", ".join(
            str(file_input[0] if isinstance(file_input, tuple) else file_input)
            for file_input in inputs
        )
        raise InvalidFileError(names, "There are no students' answers here.")
    if unused_keys := state.column_matcher.unused_keys:
        raise UserError(f"There is no column {quote_value(min(unused_keys))} to map.")
    submissions = state.submissions
    _apply_date_order(submissions, date_order)
    if roster is not None:
        submissions = _match_to_roster(submissions, StudentMatcher(roster), state)
    submissions = deduplicate_submissions(submissions, state)
    if roster is None:
        report_similar_ids(submissions, state)
    parts = [part for part in loaded_assignment.assignment.parts if part in state.parts]
    return ClassFile(submissions, state.issues, parts)


def _apply_date_order(submissions: list[ImportedSubmission], date_order: DateOrder | None) -> None:
    for submission in submissions:
        if date_order and submission.timestamp:
            submission.timestamp.detector.assume_order(date_order)


def _read_source(
    source: SourceFile, owner: FileOwner, state: ImportState, documents: DocumentImporter
) -> None:
    name, is_known = source.name, state.column_matcher.is_known
    if not source.may_hold_answers:
        raise InvalidFileError(
            name,
            "This was not read. Answers come as HTML, a notebook, a PDF, JSON or a table.",
        )
    if is_late(source):
        state.report_issue(name, "Canvas marks this as late. No penalty was applied.")
    data = source.read()
    if is_document(source.path.name, data):
        try:
            documents.import_document(source, data, owner)
        except NoHeadingError as error:
            if not _is_pasted_json(source, data):
                raise InvalidFileError(name, str(error)) from None
        else:
            return
    if is_workbook(data):
        _read_sheets(read_tables(name, data, is_known, state.issues), name, owner, state)
        return
    text = decode_text(name, data)
    if text.content.lstrip().lower().startswith(("<!doctype", "<html", "<p", "<div", "<body")):
        read_answer_json(name, _extract_json_from_html(name, text.content), owner, state)
    elif looks_like_json(text.content) or source.path.suffix.lower().startswith(".json"):
        read_answer_json(name, text.content, owner, state)
    else:
        _read_sheets(read_delimited_text(name, text, is_known, state.issues), name, owner, state)


def _read_sheets(
    tables: Iterable[InputTable], name: str, owner: FileOwner, state: ImportState
) -> None:
    """Read every sheet that holds answers, and report why each other sheet was skipped."""
    errors, has_usable_table = [], False
    for table in tables:
        try:
            read_answer_table(table, owner, state)
            has_usable_table = True
        except InvalidFileError as error:
            if type(error) is not InvalidFileError:  # Limits and ambiguous columns are fatal.
                raise
            errors.append(error)
    if not has_usable_table:
        raise errors[0] if errors else InvalidFileError(name, "This file is empty.")
    state.issues += [error.issue for error in errors]


def _is_pasted_json(source: SourceFile, data: bytes) -> bool:
    """Return whether a page with no headings is an LMS's text box, and not a rendered document."""
    return source.path.suffix.lower() not in (".pdf", ".ipynb") and b"<script" not in data


def _extract_json_from_html(name: str, page: str) -> str:
    """Extract the JSON that a student pasted into an LMS's online text box."""
    visible_text = re.sub(r"<[^<>]*>", " ", re.split(r"(?i)</head>", page)[-1])
    text = html.unescape(visible_text).translate({0xA0: " ", 0x201C: '"', 0x201D: '"'})
    start, end = text.find("{"), text.rfind("}")
    if not 0 <= start < end:
        raise InvalidFileError(
            name, "This web page has no heading that names a part, and no answers as JSON."
        )
    return text[start : end + 1]


def _match_to_roster(
    submissions: list[ImportedSubmission], matcher: StudentMatcher, state: ImportState
) -> list[ImportedSubmission]:
    matched = []
    for submission in submissions:
        match = matcher.match_student(submission.student)
        if match.student:
            submission.student = match.student
            matched.append(submission)
        else:
            state.report_issue(
                submission.location, f"Not on the roster, so not graded: {match.reason}"
            )
    return matched
