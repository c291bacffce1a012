"""`seedgrade bulk` on documents, from an LMS's zip to the feedback that goes back."""

import io
import json
import zipfile

import nbformat
import pypdfium2
import pytest

from seedgrade.bulk.documents.feedback import StudentFeedback, write_feedback_zip
from seedgrade.bulk.importers.class_file import read_class
from seedgrade.bulk.results import grade_class
from tests.support.documents import build_cell, build_page

TEST_MSE = build_cell("mse", "[1] 9.29 9.58 9.65")
RIGHT_PAGE = build_page(d=TEST_MSE, e=build_cell("x", "[1] 8.97"), k="<p>Variance.</p>")
WRONG_PAGE = build_page(d=TEST_MSE, e=build_cell("var(test$y)", "[1] 9.311119"))
AMBIGUOUS_PAGE = build_page(d=TEST_MSE, e=build_cell("x\ny", "[1] 8.97\n[1] 9.05"))


def build_zip(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def read_zip(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_a_canvas_zip_is_graded_settled_and_returned(seedgrade, tmp_path):
    members = {
        "ash_11_501_hw1.html": RIGHT_PAGE,
        "ash_11_502_hw1.qmd": "## (d)",
        "birch_12_503_hw1.html": WRONG_PAGE,
        "cedar_13_504_hw1.html": AMBIGUOUS_PAGE,
        "damson_14_505_hw1.qmd": "## (d)",
        "elm_15_506_hw1.pdf": "%PDF-1.7",
    }
    (tmp_path / "submissions.zip").write_bytes(build_zip(members))
    arguments = ["bulk", "hw1", "submissions.zip", "--format", "json", "--feedback", "back.zip"]

    process = seedgrade(*arguments)
    assert process.returncode == 0, process.stderr
    output = json.loads(process.stdout)
    statuses = {row["student"]: row["parts"]["e"]["status"] for row in output["results"]}
    assert statuses == {"11": "correct", "12": "incorrect", "13": "pending"}
    problems = "\n".join(f"{each['where']} {each['message']}" for each in output["problems"])
    assert "damson_14_505_hw1.qmd This is a source file" in problems
    assert "ash_11_502" not in problems
    assert "elm_15_506_hw1.pdf This PDF is damaged" in problems
    assert "It could be [x: 8.97] or [y: 9.05]" in problems
    assert "add --omit k" in process.stderr
    assert "Part e is marked by a person" not in process.stderr
    pages = read_zip((tmp_path / "back.zip").read_bytes())
    assert list(pages) == [name for name in members if name.endswith(".html")]
    assert b"var(y)" in pages["birch_12_503_hw1.html"]
    assert not any(b"8.97" in page or b"9.29" in page for page in pages.values())

    (tmp_path / "settled.csv").write_text("student,part,label,value\n13,e,,8.97\n")
    output = json.loads(seedgrade(*arguments, "settled.csv", "--omit", "K").stdout)
    (settled,) = [row for row in output["results"] if row["student"] == "13"]
    assert (settled["name"], settled["score"], settled["max_score"]) == ("cedar", 4, 4)
    assert "cedar_13_504_hw1.html" in read_zip((tmp_path / "back.zip").read_bytes())


def test_a_source_file_alone_is_named_as_such(seedgrade, tmp_path):
    (tmp_path / "hw1.qmd").write_text("## (d)")
    process = seedgrade("bulk", "hw1", "hw1.qmd")
    assert process.returncode == 2
    assert "source file with no output" in process.stderr


def test_loose_documents_survive_a_bad_one(hw1):
    class_file = read_class(hw1, [("00429.html", RIGHT_PAGE), ("00430.ipynb", b"{")])
    assert [each.student.id for each in class_file.submissions] == ["00429"]
    assert [issue.where for issue in class_file.issues] == ["00430.ipynb"]


def test_the_latest_document_counts_and_data_takes_precedence(hw1):
    members = {
        "ash_11_501_answers.json": '{"answers": {"E": 8.9721}}',
        "ash_11_502_hw1.html": RIGHT_PAGE,
        "ash_11_503_hw1-1.html": AMBIGUOUS_PAGE,
    }
    files = []
    class_file = read_class(
        hw1,
        [("submissions.zip", build_zip(members))],
        on_document=lambda submission, data, content: files.append(data),
    )
    (row,) = grade_class(hw1, class_file).rows
    assert [part.status for part in row.report.parts.values()] == ["correct", "correct", "missing"]
    assert files == [RIGHT_PAGE, AMBIGUOUS_PAGE]


def write_feedback(hw1, *students):
    stream, report = io.BytesIO(), hw1.grader.grade({"e": 9.311119})
    comments = {"k": "<script>alert(1)</script> costs $1 or $2"}
    feedback = [StudentFeedback(name, name, report, path, comments) for name, path in students]
    write_feedback_zip(stream, "Homework 1", feedback)
    return read_zip(stream.getvalue())


@pytest.mark.parametrize(
    ("upload_path", "expected"),
    [
        ("Wren O_2_assignsubmission_file/hw1.pdf", "Wren O_2_assignsubmission_file_/feedback.html"),
        ("Wren O_2_assignsubmission_file_hw1.pdf", "Wren O_2_assignsubmission_file_/feedback.html"),
        (
            "Wren O_2_assignsubmission_file/x_9_999_a.html",
            "Wren O_2_assignsubmission_file_/feedback.html",
        ),
        ("../wren_LATE_12_503_hw1.html", "wren_LATE_12_503_hw1.html"),
        ("", "-wren.html"),
    ],
)
def test_feedback_names(hw1, upload_path, expected):
    ((name, page),) = write_feedback(hw1, ("../wren", upload_path)).items()
    assert name == expected
    assert b"&lt;script&gt;" in page
    assert b"<script" not in page


def test_feedback_names_never_collide(hw1):
    assert list(write_feedback(hw1, ("a/b", ""), ("A:b", ""))) == ["a-b.html", "A-b-2.html"]


def test_canvas_feedback_has_the_format_of_the_upload(hw1):
    pdf, notebook = write_feedback(hw1, ("a", "a_1_501_a.pdf"), ("b", "b_2_502_b.ipynb")).values()
    with pypdfium2.PdfDocument(pdf) as document:
        assert "Part e: Incorrect, 0 of 1" in document[0].get_textpage().get_text_bounded()
    parsed = nbformat.reads(notebook.decode(), as_version=4)
    nbformat.validate(parsed)
    assert "Part e: Incorrect, 0 of 1" in parsed.cells[0].source
