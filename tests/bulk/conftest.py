import csv
import io
import zipfile

import pytest
import xlsxwriter

from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.results import grade_class


@pytest.fixture
def clean_rows():
    """Three students: one correct, one with part d wrong, and one with missing parts."""
    header = "student,name,d_linear,d_quadratic,d_cubic,e,g_linear,g_quadratic,g_cubic"
    return [
        header.split(","),
        ["00429", "Zoë Müller", "9.294", "9.583", "9.648", "8.9721", "28", "65", "7"],
        ["00430", "José Peña", "12.5", "13.25", "14.125", "8.972", "28", "65", "7"],
        ["01207", "Ann O'Neil", "9.2938", "9.5832", "9.6482", "", "", "", ""],
    ]


@pytest.fixture
def encode_csv():
    def write(rows, encoding="utf-8", **dialect):
        text = io.StringIO()
        csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
        return text.getvalue().encode(encoding)

    return write


@pytest.fixture
def build_xlsx():
    def write(**sheets):
        stream = io.BytesIO()
        options = {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd hh:mm"}
        with xlsxwriter.Workbook(stream, options) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return stream.getvalue()

    return write


@pytest.fixture
def build_zip():
    def write(members):
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        return stream.getvalue()

    return write


@pytest.fixture
def grade_file(hw1):
    def run(data, name="class.csv", **options):
        data = data.encode() if isinstance(data, str) else data
        input_file = (name, data) if isinstance(data, bytes) else data
        return grade_class(hw1, read_class(hw1, [input_file], **options))

    return run


@pytest.fixture
def get_scores(grade_file):
    """Return each student's score, asserting that the file has no issues."""

    def run(*arguments, **options):
        results = grade_file(*arguments, **options)
        assert results.issues == []
        return {graded_row.student.id: graded_row.report.score for graded_row in results.rows}

    return run


@pytest.fixture
def assert_matches_clean(grade_file, clean_rows, encode_csv):
    def check(*arguments, **options):
        results, expected = grade_file(*arguments, **options), grade_file(encode_csv(clean_rows))
        assert results.issues == []
        assert [(graded_row.student, graded_row.report) for graded_row in results.rows] == [
            (graded_row.student, graded_row.report) for graded_row in expected.rows
        ]

    return check
