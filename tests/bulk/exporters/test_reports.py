import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import pytest
from python_calamine import CalamineWorkbook

from seedgrade.bulk.exporters import reports
from seedgrade.bulk.exporters.reports import render_results
from seedgrade.bulk.exporters.spreadsheets import render_table
from seedgrade.bulk.exporters.terminal import format_class_summary

NAMES = ["=1+1", "+SUM(A1)", "-2", "@cmd", "<script>alert(1)</script>"]


@pytest.fixture
def results(grade_file, encode_csv):
    rows = [[f"0042{n}", name, "9", name] for n, name in enumerate(NAMES)]
    return grade_file(
        encode_csv([["student", "name", "e", "k"], *rows, ["007", "\x1b[2J", "x", ""]])
    )


def read_csv_rows(data):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"))))


def read_sheet_rows(data, name):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        assert not any(b"<f>" in archive.read(member) for member in archive.namelist())
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python()


def test_csv(results):
    header, *rows = read_csv_rows(render_results(results, "csv"))
    first = dict(zip(header, rows[0], strict=True))
    assert (first["student"], first["score"], first["e_status"]) == ("00420", "0.5", "partial")
    assert [row[1] for row in rows[:4]] == [f"'{name}" for name in NAMES[:4]]


def test_json(results):
    document = json.loads(render_results(results, "json"))
    first = document["results"][0]
    assert (first["student"], first["assignment"], first["score"]) == ("00420", "hw1", 0.5)
    assert first["parts"]["e"]["causes"][0]["message"]
    assert [set(issue) for issue in document["problems"]] == [{"where", "message"}]


def test_workbook(results):
    data = render_results(results, "xlsx")
    rows = read_sheet_rows(data, "Grades")[1:6]
    assert [row[:4] for row in rows] == [
        [f"0042{n}", name, "", 0.5] for n, name in enumerate(NAMES)
    ]
    assert ["00420", "k", "pending", "=1+1"] in [
        row[:4] for row in read_sheet_rows(data, "Feedback")
    ]
    assert read_sheet_rows(data, "Summary")[1][:2] == ["Students", 6]
    assert "row 7" in read_sheet_rows(data, "Problems")[1][0]


def test_html_is_self_contained_and_escaped(results):
    page = render_results(results, "html").decode()
    assert page.count('class="chart"') == 3
    assert page.count("<details>") == 6
    assert "&lt;script&gt;" in page
    assert not any(text in page for text in ("<script", "src=", "<link", "url(", "8.972"))


def test_html_reports_truncation(results, monkeypatch):
    assert b"Only the first" not in render_results(results, "html")
    monkeypatch.setattr(reports, "MAX_HTML_STUDENTS", 2)
    page = render_results(results, "html").decode()
    assert page.count("<details>") == 2
    assert "Only the first 2 students" in page


def test_workbook_wraps_feedback_and_left_aligns_numbers(results):
    with zipfile.ZipFile(io.BytesIO(render_results(results, "xlsx"))) as book:
        styles = ElementTree.fromstring(book.read("xl/styles.xml")).find("{*}cellXfs")

        def get_alignment(sheet, cell):
            cells = ElementTree.fromstring(book.read(f"xl/worksheets/sheet{sheet}.xml"))
            return styles[int(cells.find(f".//{{*}}c[@r='{cell}']").get("s"))][0].attrib

        assert get_alignment(1, "D2")["horizontal"] == "left"
        assert get_alignment(3, "E2")["wrapText"] == "1"
        feedback = ElementTree.fromstring(book.read("xl/worksheets/sheet3.xml"))
        assert float(feedback.find(".//{*}row[@r='2']").get("ht")) >= 30


def test_terminal_summary_has_no_control_characters(results):
    lines = list(format_class_summary(results))
    assert all(line.isprintable() for line in lines)
    assert 'row 7, column "e"' in lines[-1]


def test_render_table_escapes_formulas():
    header, rows = ["id", "name", "score", "late"], [["007", "=A1", -1.5, None]]
    assert read_csv_rows(render_table(header, rows, "csv")) == [header, ["007", "'=A1", "-1.5", ""]]
    written = read_sheet_rows(render_table(header, rows, "xlsx"), "Grades")
    assert written == [header, ["007", "=A1", -1.5, ""]]
