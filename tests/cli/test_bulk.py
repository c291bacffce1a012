import json
import zipfile

import pytest

CLASS_CSV = "student,e,Optimal\n00429,8.972,\n00430,9,\n00431,oops,\n"
GRADEBOOK_CSV = "OrgDefinedId,Week 3 Points Grade <MaxPoints:10>,End-of-Line Indicator\n#00429,,#\n"


@pytest.fixture(autouse=True)
def input_files(tmp_path):
    (tmp_path / "class.csv").write_text(CLASS_CSV)
    (tmp_path / "export.csv").write_text(GRADEBOOK_CSV)


def test_prints_summary(seedgrade):
    process = seedgrade("bulk", "hw1", "class.csv")
    assert process.returncode == 0
    for text in ("3 students", "left out of the total", "33%", "σ²", 'row 4, column "e"'):
        assert text in process.stdout


def test_ascii_terminal_is_supported(seedgrade):
    for command in (["bulk", "hw1", "class.csv"], ["key", "hw1"]):
        assert seedgrade(*command, PYTHONIOENCODING="ascii").returncode == 0


def test_stdout_contains_only_json(seedgrade):
    process = seedgrade("bulk", "hw1", "-", "--format", "json", stdin=CLASS_CSV)
    document = json.loads(process.stdout)
    get_scores = {graded_row["student"]: graded_row["score"] for graded_row in document["results"]}
    assert get_scores == {"00429": 1, "00430": 0.5, "00431": 0}
    assert "1 problem" in process.stderr


def test_writes_all_formats_and_gradebook(seedgrade, tmp_path):
    outputs = [
        word for extension in ("csv", "json", "xlsx", "html") for word in ("-o", f"out.{extension}")
    ]
    options = ["--gradebook", "export.csv", "--column", "Week 3"]
    process = seedgrade("bulk", "hw1", "class.csv", *outputs, *options)
    assert process.returncode == 0, process.stderr
    assert len(list(tmp_path.glob("out.*"))) == 4
    assert (tmp_path / "export-filled.csv").read_text() == GRADEBOOK_CSV.replace(",,#", ",10,#")
    assert '"00430" matches nobody' in process.stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["absent.csv"], "no such file"),
        (["export.csv"], "No column matches a part"),
        (["class.csv", "-o", "./class.csv"], "is an input"),
        (["class.csv", "-o", "out.pdf"], "--format"),
        (["class.csv", "-o", "out.csv", "--gradebook", "export.csv"], '"Week 3"'),
    ],
)
def test_error_prints_one_line_and_writes_nothing(seedgrade, tmp_path, arguments, cause):
    process = seedgrade("bulk", "hw1", *arguments)
    assert (process.returncode, process.stdout, process.stderr.count("\n")) == (2, "", 1)
    assert cause in process.stderr
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == [GRADEBOOK_CSV, CLASS_CSV]


def test_gradescope_builds_autograder(seedgrade, tmp_path):
    process = seedgrade("gradescope", "hw1", "--max-attempts", "3")
    assert "points to 12" in process.stdout
    with zipfile.ZipFile(tmp_path / "hw1-autograder.zip") as archive:
        assert {"setup.sh", "run_autograder"} <= set(archive.namelist())
        assert json.loads(archive.read("autograder.json"))["max_attempts"] == 3


def test_blank_row_is_not_written_to_gradebook(seedgrade, tmp_path):
    (tmp_path / "class.csv").write_text("student,e\n00429,\n")
    process = seedgrade(
        "bulk", "hw1", "class.csv", "--gradebook", "export.csv", "--column", "Week 3"
    )
    assert "left as they are: 00429" in process.stdout
    assert "00429" not in (tmp_path / "export-filled.csv").read_text()


def test_gradebook_rejects_only_zero_point_parts(seedgrade, tmp_path):
    (tmp_path / "class.csv").write_text("student,a\n00429,0.8\n")
    process = seedgrade(
        "bulk", "hw1", "class.csv", "--gradebook", "export.csv", "--column", "Week 3"
    )
    assert process.returncode == 2
    assert "No part that was graded has points" in process.stderr
