"""Detection of the LMS that exported a gradebook, and of its grade columns.

Headings may be translated, so each format is recognized by its structure.
"""

import re
from dataclasses import dataclass

from seedgrade.bulk.importers.students.export_structure import (
    find_worksheet_columns,
    has_moodle_export_time,
)
from seedgrade.bulk.importers.students.identity_columns import IdentityColumns
from seedgrade.bulk.importers.students.student_matching import normalize_text
from seedgrade.bulk.importers.students.student_rows import is_max_points_row
from seedgrade.bulk.importers.tables.reader import InputTable

GENERIC_FORMAT = "spreadsheet"

_CANVAS_GRADE_HEADING = re.compile(r"(?P<name>.+) \(\d+\)")
_BLACKBOARD_GRADE_HEADING = re.compile(
    r"(?P<name>.+?)(?: \[[^\[\]\d]*(?P<points>\d(?:[\d.,\s]*\d)?) (?P<display>[^\[\]]*)\])? ?\|\d+"
)
_BRIGHTSPACE_GRADE_HEADING = re.compile(
    r"(?i)(?P<name>.+) Points Grade(?: <.*?Max ?Points:(?P<points>[\d.,]+).*>)?"
)
_MOODLE_GRADE_HEADING = re.compile(r"(?P<activity>[^:]+: )?(?P<name>.+) \((?P<display>[^()]+)\)")
_HEADING_WITH_MAXIMUM = re.compile(
    r"(?i)(?P<name>.+?)[\s(\[]*(?:/|out of|max\.?|(?=[\d.,]+ ?(?:pts|points|marks)))"
    r"\s*(?<![\d.,])(?P<points>\d[\d.,]*) ?(?:pts|points|marks)?[)\]]?"
)
_NUMBER = re.compile(r"\d[\d.,\s']*")
# "1,250", "1 250" or "1.250". A decimal fraction would not end in a zero.
_GROUPED_INTEGER = re.compile(r"[1-9]\d{0,2}(?:(?:[,\s']\d{3})+|\.\d\d0)")
_PERCENTAGE_DISPLAY = re.compile(r"(?i)percent|porcent|pourcent|pro[zc]ent")
_LETTER_DISPLAY = re.compile(r"(?i)letter|letra|lettre|lettera|notenstufe|buchstabe")
# In the languages that Moodle is most used in. Any other word in the column is treated as "no".
_AFFIRMATIVES = {"yes", "ja", "oui", "si", "sim", "tak", "ano", "kylla", "evet", "igen", "da", "да"}
_AFFIRMATIVES |= {"так", "ναι", "是", "はい", "예", "نعم", "כן", "ya", "bai"}


@dataclass(frozen=True)
class GradeColumn:
    """A column that holds grades.

    Attributes:
        max_points: None if the export does not state it.
        suffix: Text that the LMS expects after each grade, such as "%".
    """

    index: int
    name: str
    max_points: float | None = None
    suffix: str = ""


@dataclass(frozen=True)
class GradebookFormat:
    """The structure of one gradebook export.

    Attributes:
        lms: The LMS's name, or GENERIC_FORMAT if none is recognized.
        grade_columns: The columns that can be filled.
        retained_indices: The columns to write back beside the filled one. Other assignments'
            columns are excluded: importing them would overwrite grades changed since the export.
        fixed_column: The only grade column, in a format that has one per file.
        editable_index: The column that says whether a row's grade can be changed.
    """

    lms: str
    grade_columns: list[GradeColumn]
    retained_indices: set[int]
    fixed_column: GradeColumn | None = None
    editable_index: int | None = None

    def is_locked(self, cells: list[str]) -> bool:
        """Return whether the LMS would refuse a grade in the row `cells`."""
        if self.editable_index is None:
            return False
        return normalize_text(cells[self.editable_index]) not in _AFFIRMATIVES


def detect_gradebook_format(table: InputTable, identity: IdentityColumns) -> GradebookFormat:
    """Identify the LMS that exported `table`, and find its grade columns."""
    for detect_format in (
        _detect_canvas,
        _detect_brightspace,
        _detect_blackboard,
        _detect_moodle_worksheet,
        _detect_moodle_export,
    ):
        if gradebook_format := detect_format(table, identity):
            return gradebook_format
    all_indices = set(range(len(table.header)))
    points_rows = list(filter(is_max_points_row, table.sample_cells))
    columns = []
    for index in sorted(all_indices - identity.indices):
        heading = table.header[index].strip()
        if match := _HEADING_WITH_MAXIMUM.fullmatch(heading):
            columns.append(GradeColumn(index, match["name"], _parse_max_points(match["points"])))
        else:
            columns.append(GradeColumn(index, heading, _find_max_points(points_rows, index)))
    return GradebookFormat(GENERIC_FORMAT, columns, all_indices)


def _detect_canvas(table: InputTable, identity: IdentityColumns) -> GradebookFormat | None:
    if "canvas" not in identity.field_indices:
        return None
    # Of the rows without a user id, only the translated "Points Possible" holds numbers.
    id_index = identity.field_indices["canvas"]
    settings = [cells for cells in table.sample_cells if not cells[id_index].strip()]
    columns = [
        GradeColumn(index, match["name"], _find_max_points(settings, index))
        for index, match in _match_headings(_CANVAS_GRADE_HEADING, table)
    ]
    first_grade_index = columns[0].index if columns else 0
    return GradebookFormat("Canvas", columns, identity.indices | set(range(first_grade_index)))


def _detect_brightspace(table: InputTable, identity: IdentityColumns) -> GradebookFormat | None:
    normalized = list(map(normalize_text, table.header))
    if "endoflineindicator" not in normalized:
        return None
    columns = [
        GradeColumn(index, match["name"], _parse_max_points(match["points"] or ""))
        for index, match in _match_headings(_BRIGHTSPACE_GRADE_HEADING, table)
    ]
    # Brightspace's import takes the two identifiers, and no names or email addresses.
    retained_indices = {
        index
        for index, heading in enumerate(normalized)
        if heading in ("orgdefinedid", "username", "endoflineindicator")
    }
    return GradebookFormat("Brightspace", columns, retained_indices)


def _detect_blackboard(table: InputTable, identity: IdentityColumns) -> GradebookFormat | None:
    columns = []
    for index, match in _match_headings(_BLACKBOARD_GRADE_HEADING, table):
        if _PERCENTAGE_DISPLAY.search(match["display"] or ""):
            columns.append(GradeColumn(index, match["name"], 100, "%"))
        else:
            max_points = _parse_max_points(match["points"] or "")
            columns.append(GradeColumn(index, match["name"], max_points))
    if not columns:
        return None
    return GradebookFormat("Blackboard", columns, identity.indices | set(range(columns[0].index)))


def _detect_moodle_worksheet(
    table: InputTable, identity: IdentityColumns
) -> GradebookFormat | None:
    columns = find_worksheet_columns(table.sample_cells)
    if columns is None:
        return None
    max_points = float(table.sample_cells[0][columns.maximum_index].replace(",", "."))
    column = GradeColumn(columns.grade_index, table.header[columns.grade_index].strip(), max_points)
    return GradebookFormat(
        "Moodle worksheet",
        [column],
        retained_indices=set(range(len(table.header))),
        fixed_column=column,
        editable_index=columns.editable_index,
    )


def _detect_moodle_export(table: InputTable, identity: IdentityColumns) -> GradebookFormat | None:
    """Recognize headings that end in a display type, before a column with the export's time."""
    matches = _match_headings(_MOODLE_GRADE_HEADING, table)
    has_real_display = any(match["display"].casefold() == "real" for _, match in matches)
    if not matches or not (has_moodle_export_time(table.sample_cells) or has_real_display):
        return None
    # An item has a column for each display type, and the one with points comes first.
    columns_by_item: dict[str, GradeColumn] = {}
    earlier_items: set[str] = set()
    for index, match in matches:
        is_total = not match["activity"] and match["name"].casefold().endswith(" total")
        holds_points = not (
            _PERCENTAGE_DISPLAY.search(match["display"]) or _LETTER_DISPLAY.search(match["display"])
        ) and all(
            _NUMBER.fullmatch(cells[index]) or cells[index] in ("", "-")
            for _, cells in table.sample
        )
        item = f"{match['activity']}{match['name']}"
        # Feedback follows an item's grades, and is empty where a missing grade is "-".
        is_feedback = item in earlier_items and not any(row[index] for row in table.sample_cells)
        earlier_items.add(item)
        if holds_points and not is_total and not is_feedback:
            columns_by_item.setdefault(item, GradeColumn(index, match["name"]))
    retained_indices = identity.indices | set(range(matches[0][0]))
    return GradebookFormat("Moodle", list(columns_by_item.values()), retained_indices)


def _match_headings(pattern: re.Pattern[str], table: InputTable) -> list[tuple[int, re.Match[str]]]:
    return [
        (index, match)
        for index, heading in enumerate(table.header)
        if (match := pattern.fullmatch(heading.strip()))
    ]


def _find_max_points(rows: list[list[str]], index: int) -> float | None:
    """Return the first maximum that one of `rows` states for the column `index`."""
    return next(filter(None, (_parse_max_points(cells[index]) for cells in rows)), None)


def _parse_max_points(text: str) -> float | None:
    """Parse a positive number written in any locale, or return None."""
    text = text.strip()
    if not _NUMBER.fullmatch(text):
        return None
    if _GROUPED_INTEGER.fullmatch(text):
        return float(re.sub(r"\D", "", text))
    *integer_groups, last_group = re.split(r"[.,]", re.sub(r"[\s']", "", text))
    number = f"{''.join(integer_groups)}.{last_group}" if integer_groups else last_group
    return float(number) or None
