"""Extraction of answers from JSON: one record, a list or mapping of records, or JSON Lines."""

import json
import re
from itertools import islice
from typing import Any

from seedgrade.bulk.import_errors import InvalidFileError
from seedgrade.bulk.importers.answers.column_layout import ColumnLayout
from seedgrade.bulk.importers.answers.column_matching import get_column_role
from seedgrade.bulk.importers.answers.from_tables import read_answer_table
from seedgrade.bulk.importers.answers.json_frames import (
    get_row_names,
    iter_json_members,
    read_data_frame,
)
from seedgrade.bulk.importers.import_state import (
    FileOwner,
    ImportState,
    resolve_student,
    set_answer,
)
from seedgrade.bulk.importers.students.identity_columns import (
    IdentityColumns,
    is_identity_heading,
    is_row_number,
)
from seedgrade.bulk.importers.students.student_matching import StudentIdentity
from seedgrade.bulk.importers.tables.reader import (
    MAX_ROWS,
    CsvDialect,
    InputTable,
    check_line_count,
    check_value_count,
    create_row_limit_error,
)
from seedgrade.bulk.importers.timestamps import DateOrderDetector
from seedgrade.bulk.submissions import ImportedSubmission, serialize_answers
from seedgrade.formatting import quote_value
from seedgrade.grading.parsing.submission_json import InvalidSubmissionError, decode_json

_RECORD_LIST_KEYS = {
    "submissions",
    "students",
    "responses",
    "records",
    "rows",
    "items",
    "data",
    "class",
}
_JSON_START = re.compile(r'\s*(\{\s*["}\'“]|\[\s*[\[{\]])')


def looks_like_json(text: str) -> bool:
    """Return whether `text` begins like a JSON object or an array of records."""
    return bool(_JSON_START.match(text))


def read_answer_json(name: str, text: str, owner: FileOwner | None, state: ImportState) -> None:
    """Add the submissions in the JSON `text` to `state`. An invalid record becomes an issue.

    Raises:
        InvalidFileError: If the file `name` is empty, malformed or too large.
    """
    reader = _RecordReader(name, state)
    text = text.strip()
    if not text:
        raise InvalidFileError(name, "This file is empty.")
    check_value_count(name, text, ",[{")
    if _is_json_lines(name, text):
        check_line_count(name, text)
        lines = [
            (number, line)
            for number, line in enumerate(re.split(r"\r\n?|\n", text), 1)
            if line.strip()
        ]
        for number, line in lines:
            reader.read_record(line, f"line {number}", _get_record_owner(owner, len(lines)))
    else:
        try:
            _read_document(reader, text, owner)
        except json.JSONDecodeError as error:
            location = f"{name}, line {error.lineno}, column {error.colno}"
            raise InvalidFileError(location, f"This is not valid JSON: {error.msg}.") from None
        except InvalidSubmissionError as error:
            raise InvalidFileError(name, str(error)) from None
        except RecursionError:
            raise InvalidFileError(name, "This JSON is nested too deeply.") from None
    reader.flush_long_records(owner)


def _is_json_lines(name: str, text: str) -> bool:
    if re.match(r"\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", text):
        return True
    return name.lower().endswith((".jsonl", ".ndjson")) and not re.match(r"\[|\{\s*[\r\n]", text)


def _get_record_owner(owner: FileOwner | None, record_count: int) -> FileOwner | None:
    """Return `owner` if it is authoritative or the file has a single record, and otherwise None."""
    return owner if owner and (owner.is_authoritative or record_count == 1) else None


def _read_document(reader: _RecordReader, text: str, owner: FileOwner | None) -> None:
    """Detect the document's shape (array, data frame, wrapper, record or mapping) and read it."""
    members = list(islice(iter_json_members(text), MAX_ROWS + 1))
    if len(members) > MAX_ROWS:
        raise create_row_limit_error(reader.name)
    keys = [key for key, _ in members if key is not None]
    if text.startswith("["):
        for number, (_, span) in enumerate(members, 1):
            reader.read_record(text[span], f"item {number}", _get_record_owner(owner, len(members)))
        return
    spans = {key or "": span for key, span in members}
    if not (owner and owner.is_authoritative) and (
        rows := read_data_frame(text, spans, reader.matcher)
    ):
        for number, (name, row) in enumerate(rows, 1):
            row = {key: None if value in ("NA", "NaN") else value for key, value in row.items()}
            reader.read_record(json.dumps(row), f"item {number}", None, name)
        return
    for key, span in members:
        if key and key.lower() in _RECORD_LIST_KEYS and text[span.start] in "[{":
            _read_document(reader, text[span], _find_sibling_owner(text, spans, owner))
            return
    if any(map(reader.is_field, keys)) or not all(text[span.start] == "{" for _, span in members):
        reader.read_record(text, "", owner)
        return
    authoritative_owner = owner if owner and owner.is_authoritative else None
    for key, name, (_, span) in zip(keys, get_row_names(keys), members, strict=True):
        reader.read_record(text[span], quote_value(key), authoritative_owner, name)


def _find_sibling_owner(
    text: str, spans: dict[str, slice], owner: FileOwner | None
) -> FileOwner | None:
    """Return the student named beside a record list, as in {"student": "7", "responses": {...}}."""
    names = [key for key in spans if is_identity_heading(key)]
    student = IdentityColumns(names).read_student(
        [_to_cell_text(decode_json(text[spans[key]])) for key in names]
    )
    return FileOwner(student) if student and not (owner and owner.is_authoritative) else owner


class _RecordReader:
    """Converts one file's records to submissions, matching keys like column headings."""

    def __init__(self, name: str, state: ImportState) -> None:
        self.name, self._state, self.matcher = name, state, state.column_matcher
        self._date_order = DateOrderDetector()
        self._layouts: dict[tuple[str, ...], ColumnLayout] = {}
        self._long_records: list[dict[str, Any]] = []

    def is_field(self, key: str) -> bool:
        """Return whether `key` is a field of a record, as opposed to a student id."""
        matcher = self.matcher
        if re.fullmatch(r"[a-zA-Z]?\d+|x", key) and key not in matcher.parts:
            return False
        return bool(is_identity_heading(key) or get_column_role(key) or matcher.is_known(key))

    def read_record(
        self, text: str, position: str, owner: FileOwner | None, row_name: str = ""
    ) -> None:
        location = f"{self.name}, {position}" if position else self.name
        try:
            record = decode_json(text)
            if not isinstance(record, dict):
                raise InvalidFileError(
                    location, 'Expected an object, such as {"student": …, "answers": …}.'
                )
            row_name = _to_cell_text(record.pop("_row", row_name))  # jsonlite's key for row names.
            self._add_submission(record, location, position, owner, row_name)
        except InvalidSubmissionError as error:
            self._state.report_issue(location, str(error))
        except InvalidFileError as error:
            self._state.issues.append(error.issue)

    def _add_submission(
        self,
        record: dict[str, Any],
        location: str,
        position: str,
        owner: FileOwner | None,
        row_name: str,
    ) -> None:
        keys, values = tuple(record), list(record.values())
        if keys not in self._layouts:
            self._layouts[keys] = ColumnLayout(location, keys, self.matcher, positional=False)
        layout = self._layouts[keys]
        if layout.is_long:
            self._long_records.append(record)
            return
        cells = list(map(_to_cell_text, values))
        student = self._identify_student(
            layout.identity.read_student(cells), owner, row_name, location
        )
        if not layout.has_answers:
            raise InvalidFileError.from_issue(
                layout.explain_missing_answers(location, self.matcher)
            )
        nested = values[layout.roles["answers"]] if "answers" in layout.roles else {}
        if nested in (None, []):  # R writes an empty list as [].
            nested = {}
        if not isinstance(nested, dict):
            raise InvalidFileError(
                location, f'"answers" must be an object of parts, for {student}.'
            )
        nested = self._map_nested_answers(nested, location)
        top_level: dict[str, Any] = {}
        for index, target in layout.targets.items():
            self._state.parts.add(target.part)
            if values[index] is not None:
                set_answer(top_level, target, values[index])
        if duplicates := nested.keys() & top_level.keys():
            raise InvalidFileError(
                location, f'Part {min(duplicates)} is both in "answers" and beside it.'
            )
        # Unmatched keys are passed to the grader, which reports them in its notes.
        answers = {keys[index]: values[index] for index in layout.unmatched} | nested | top_level
        self._state.register_parts(answers)
        time_index = layout.roles.get("timestamp")
        timestamp = (
            None if time_index is None else self._date_order.register_timestamp(cells[time_index])
        )
        submission = ImportedSubmission(
            student, self.name, position, serialize_answers(answers), {}, timestamp
        )
        self._state.add_submission(submission)

    def _identify_student(
        self,
        declared: StudentIdentity | None,
        owner: FileOwner | None,
        row_name: str,
        location: str,
    ) -> StudentIdentity:
        """Choose between the student `declared` in a record, its row name and the file's owner."""
        declared_id = declared.id if declared and declared.has_own_id else ""
        if row_name and not owner and not (declared_id and is_row_number(row_name)):
            owner = FileOwner(StudentIdentity(row_name), is_authoritative=True)
            if declared_id not in ("", row_name):
                message = (
                    f"This names {quote_value(declared_id)} inside. "
                    f"It counts for {quote_value(row_name)}."
                )
                self._state.report_issue(location, message)
        student = resolve_student(declared, owner)
        if student is None:
            raise InvalidFileError(location, 'This has no "student", so it was not graded.')
        return student

    def _map_nested_answers(self, answers: dict[str, Any], location: str) -> dict[str, Any]:
        """Apply the mapping to the keys of "answers". The grader resolves unmapped keys."""
        matcher, names = self.matcher, list(answers)
        mapped = [names[index] for index in matcher.apply_mapping(names, positional=False)]
        if not mapped:
            return answers
        renamed = {name: value for name, value in answers.items() if name not in mapped}
        parts = [name for name in renamed if name in matcher.parts]
        # Including the parts makes the layout reject a key that is mapped to one of them.
        header = mapped + parts
        layout = ColumnLayout(location, header, matcher, positional=False)
        for index, target in layout.targets.items():
            set_answer(renamed, target, answers[header[index]])
        return renamed

    def flush_long_records(self, owner: FileOwner | None) -> None:
        """Read the buffered single-value records as one long table."""
        if not self._long_records:
            return
        header = list(dict.fromkeys(key for record in self._long_records for key in record))
        rows = [
            (number, [_to_cell_text(record.get(key), serialize_nested=True) for key in header])
            for number, record in enumerate(self._long_records, 1)
        ]
        table = InputTable(self.name, header, rows[:], iter(rows), CsvDialect())
        read_answer_table(table, owner, self._state)


def _to_cell_text(value: object, serialize_nested: bool = False) -> str:
    if isinstance(value, list) and len(value) == 1:  # jsonlite boxes every scalar.
        value = value[0]
    if isinstance(value, list | dict):
        return json.dumps(value) if serialize_nested else ""
    return "" if value is None else str(value)
